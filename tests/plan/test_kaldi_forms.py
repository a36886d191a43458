"""The options in Kaldi's forms, and the plan command."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from lstmcore.cli.plan import command
from lstmcore.config.optimization import DEFAULT, LOOPED, OptimizeOptions
from lstmcore.errors import LstmcoreError
from lstmcore.plan.kaldi_io import read_options, write_options

SPEC = "[1,36,0,1 Ct3,3,16 Mp3,3 Lfys48 Lfx96 Lrx96 Lfx192 O1c###]"
UNUSUAL = OptimizeOptions(
    split_row_ops=False, min_deriv_time=10, max_deriv_time_relative=-8, memory_compression_level=2
)


def test_kaldis_recorded_samples_round_trip_byte_for_byte():
    """Both are the defaults, as Kaldi's `nnet3-train --write-cache` wrote them."""
    stem = Path(__file__).with_name("kaldi_options")
    text, binary = (stem.with_suffix(suffix).read_bytes() for suffix in (".txt", ".bin"))
    assert (len(text), len(binary)) == (459, 430)
    assert read_options(text, UNUSUAL) == read_options(binary, UNUSUAL) == DEFAULT
    assert (write_options(DEFAULT), write_options(DEFAULT, binary=True)) == (text, binary)


@pytest.mark.parametrize("binary", [False, True])
def test_other_values_round_trip_and_every_cut_is_refused(binary):
    content = write_options(UNUSUAL, binary)
    assert read_options(content + b"<ComputationCacheSize> 0 ") == UNUSUAL
    assert read_options(content, LOOPED).optimize_looped_computation
    for length in range(len(content) - 1):
        with pytest.raises(ValueError, match="expected"):
            read_options(content[:length])


def test_optional_tokens_keep_the_current_value_and_others_are_needed():
    content = write_options(DEFAULT)
    optional = rb"<(\w+RowOps|ExtendMatrices|MaxDerivTimeRelative|MemoryCompressionLevel)> \S+ "
    old, count = re.subn(optional, b"", content)
    assert count == 6
    assert read_options(old, UNUSUAL) == replace(UNUSUAL, min_deriv_time=DEFAULT.min_deriv_time)
    with pytest.raises(ValueError, match="ConvertAddition"):
        read_options(content.replace(b"<ConvertAddition> T ", b""))


def run(*arguments):
    return CliRunner().invoke(command, [SPEC, *map(str, arguments)], catch_exceptions=False).output


def test_the_command_takes_hyphenated_names_and_kaldis_files(tmp_path):
    fast = json.loads(run("--json"))
    setting = "optimization.remove-assignments=false"
    slow = json.loads(run("--json", "--set", setting, "--write-kaldi-binary", tmp_path / "options"))
    assert slow["bytes_copied"] > fast["bytes_copied"]
    assert slow["commands"] > fast["commands"]
    assert json.loads(run("--json", "--read-kaldi", tmp_path / "options")) == slow
    (tmp_path / "options").write_text("optimize: false")
    with pytest.raises(LstmcoreError, match="options: expected <NnetOptimizeOptions>"):
        run("--read-kaldi", tmp_path / "options")


def test_the_command_lists_commands_and_passes():
    listing = run()
    assert re.search(r"recur_back .*Lrx96.*along x, reversed", listing)
    assert re.search(r"^merge buffers +\d+", listing, re.M)
    assert "recur_back" not in run("--recognition")
