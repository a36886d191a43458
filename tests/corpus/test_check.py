import json
import struct
import subprocess
import sys
import zlib

import pytest
from click.testing import CliRunner

from lstmcore.cli.check import command
from tests.samples import rendered_lines

CAPPED_READ = """
import resource, sys
from pathlib import Path
from lstmcore.corpus.sources import read_lines
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 2**28, size + 2**28))
for fault in read_lines([Path(sys.argv[1])], cores=1):
    print(Path(fault.where).name, fault.cause, sep="\\t")
"""


def check(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)))


def test_the_counts_add_up_and_each_fault_has_file_cause_and_remedy(tmp_path):
    rendered_lines(tmp_path, 30)
    (tmp_path / "0003.gt.txt").write_text("far too much text for an image of so few digits")
    (tmp_path / "0004.gt.txt").unlink()
    result = check(tmp_path, "--json")
    found = json.loads(result.stdout)
    assert result.exit_code == 0
    assert (found["found"], found["usable"], found["rejected"]) == (30, 28, 2)
    assert found["train"] + found["validation"] == 28
    assert found["rejected_by_kind"] == {"missing partner": 1, "text too long": 1}
    printed = check(tmp_path).stdout
    for fault in found["faults"]:
        assert all(fault[part] in printed for part in ("where", "cause", "remedy"))


def test_frames_are_judged_by_the_spec(tmp_path):
    rendered_lines(tmp_path, 10)
    result = check(tmp_path, "--json", "--set", "network.spec=[1,8,0,1 Mp8,8 Lfx8 O1c1]")
    found = json.loads(result.stdout)
    assert result.exit_code == 1 and found["rejected_by_kind"] == {"text too long": 10}
    assert found["obstacle"] == "There is no usable line."


def png_header(width, height):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(10**6)))


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_oversized_input_is_refused_under_a_memory_cap(tmp_path):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    files = {
        "laughs.xml": (
            f'<!DOCTYPE alto [<!ENTITY e0 "ha">{laughs}]><alto>&e10;</alto>',
            "entities",
        ),
        "external.xml": ('<!DOCTYPE alto SYSTEM "absent.dtd"><alto>&x;</alto>', "entities"),
        "deep.xml": ("<PcGts><Page>" + "<a>" * 500_000, "nested"),
        "wide.xml": ("<PcGts><Page>" + "<a/>" * 4_000_000, "tags"),
        "large.png": (png_header(12_000, 12_000), "limit"),
        "huge.png": (png_header(10**6, 10**6), "limit"),
        "long.png": (png_header(10**6, 10), "limit"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        if name.endswith(".png"):
            (tmp_path / name).with_suffix(".gt.txt").write_text("text")
    done = subprocess.run(
        [sys.executable, "-c", CAPPED_READ, tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    causes = dict(row.split("\t") for row in done.stdout.splitlines())
    for name, (_, word) in files.items():
        assert word in causes[name]
