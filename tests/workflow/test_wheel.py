"""The main job from a built wheel, in an environment of its own outside the checkout."""

import os
import re
import sys
import sysconfig
import venv
import zipfile
from dataclasses import replace
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

import pytest

from benchmarks.scoring import score
from tests.samples import rendered_lines
from tests.transcribe.browser import serving
from tests.workflow.runs import CHECKOUT, MODELS, run

pytestmark = pytest.mark.slow


def files_in(folder):
    paths = (path for path in (CHECKOUT / folder).rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(CHECKOUT).as_posix() for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def installed(wheel, tmp_path, monkeypatch):
    """The `lstmcore` of a new environment, which borrows only the dependencies from this one."""
    home = tmp_path / "venv"
    venv.create(home)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    run([*pip, "install", "--no-deps", "--no-index", wheel], tmp_path)
    packages = next(home.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return home / "bin" / "lstmcore"


def test_the_wheel_has_the_package_and_the_workflow_and_nothing_else(wheel):
    workflow = {"Snakefile"}.union(*map(files_in, ("rules", "config", "profiles")))
    expected = files_in("lstmcore") | {f"lstmcore/snakefiles/{name}" for name in workflow}
    with zipfile.ZipFile(wheel) as packed:
        assert {name for name in packed.namelist() if ".dist-info/" not in name} == expected


def test_training_fine_tuning_reading_and_transcribing(installed, inputs, tesseract, tmp_path):
    project = replace(inputs, home=tmp_path)
    train = [installed, "train", "--config", project.config, "--cores", "1"]
    done = run([*train, project.lines, "--", "--profile", "workstation"], tmp_path)
    assert re.search(r"venv/.*/lstmcore/snakefiles/profiles", done.stderr)

    more, test = (rendered_lines(tmp_path / str(seed), 40, seed) for seed in (1, 2))
    start = project.folder / MODELS[0]
    run([*train, more, "--start-model", start, "--name", "tuned", "--epochs", "2"], tmp_path)
    tuned = tmp_path / "results" / "tuned" / "tuned.traineddata"
    assert "<svg" in tuned.with_name("report.html").read_text("utf-8")
    assert score(tuned, test) < 20

    fetch = build_opener(ProxyHandler({})).open
    arguments = test, "--model", tuned, "--output", tmp_path / "typed"
    with serving(*arguments, program=[installed]) as served:
        page = fetch(served.address).read().decode()
        parts = re.findall(r'"(static/.+?)"', page)
        assert len(parts) > 1
        for part in parts:
            file = CHECKOUT / "lstmcore" / "transcribe" / part.partition("?")[0]
            assert fetch(urljoin(served.address, part)).read() == file.read_bytes()
