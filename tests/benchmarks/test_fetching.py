"""The public data from a Git repository, which here is a local one, or from a given folder."""

import subprocess

import pytest

from benchmarks import choices, fetching
from benchmarks.datasets import DATASETS
from benchmarks.fetching import digest, fetch
from lstmcore.errors import LstmcoreError

SOURCE = {
    "README.md": "not wanted",
    "training/a.bin.png": "image a",
    "training/a.gt.txt": "a\r\n",
    "training/a.nrm.png": "not wanted",
    "training/lone.bin.png": "has no text",
    "testing/b.bin.png": "image b",
    "testing/b.gt.txt": "b\n",
}
MEASURED = {
    **{f"{part}/a.bin.png": "image a" for part in ("train", "few")},
    **{f"{part}/a.gt.txt": "a\r\n" for part in ("train", "few")},
    "test/b.bin.png": "image b",
    "test/b.gt.txt": "b\n",
}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    return folder


def files_in(folder):
    paths = filter(lambda path: path.is_file(), folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}


@pytest.fixture
def commit(tmp_path, monkeypatch):
    """A function that commits files to the source, and returns the Fraktur set at that commit."""
    source = tmp_path / "source"
    settings = "[user]\nname=t\nemail=t@invalid\n[uploadpack]\nallowFilter=true\n"
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write(tmp_path, {"git": settings}) / "git"))
    measured = digest(write(tmp_path / "measured", MEASURED))

    def git(*arguments):
        return subprocess.check_output(["git", "-C", source, *arguments], text=True).strip()

    def make(files):
        write(source, files)
        git("init", "--quiet")
        git("add", ".")
        git("commit", "--quiet", "--message", "lines")
        pin = git("rev-parse", "HEAD")
        return DATASETS["fraktur"]._replace(url=source.as_uri(), commit=pin, digest=measured)

    return make


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(choices, "FETCHED", tmp_path / "data")
    choices._set_folder.cache_clear()
    yield tmp_path / "data"
    choices._set_folder.cache_clear()


def test_the_pinned_files_are_fetched_once_split_and_credited(commit, root, monkeypatch, capsys):
    pinned = commit(SOURCE)
    commit({"testing/b.gt.txt": "changed later"})
    monkeypatch.setitem(DATASETS, "fraktur", pinned)
    with (root.parent / "git").open("a") as settings:
        settings.write("[core]\nautocrlf=true\n")
    assert choices.data("fraktur/test") == root / "fraktur" / "test"
    assert files_in(root / "fraktur") == MEASURED
    assert sorted(path.name for path in root.iterdir()) == ["fraktur", "fraktur.credit.txt"]
    credit = (root / "fraktur.credit.txt").read_text("utf-8")
    assert all(part in credit for part in (pinned.credit, pinned.licence, pinned.commit))
    assert "WARNING" not in capsys.readouterr().out
    choices._set_folder.cache_clear()
    choices.data("fraktur")
    assert capsys.readouterr() == ("", "")


def test_other_files_than_the_measured_ones_are_told_each_time(commit, root, monkeypatch, capsys):
    monkeypatch.setitem(DATASETS, "fraktur", commit(SOURCE | {"testing/b.gt.txt": "pinned"}))
    commit({"testing/b.gt.txt": "newest"})
    for _ in range(2):
        choices._set_folder.cache_clear()
        assert choices.data("fraktur/test/b.gt.txt").read_text() == "pinned"
        assert "does not hold the same files" in capsys.readouterr().out


@pytest.mark.parametrize("lost", [False, True])
def test_the_newest_commit_stands_in_if_it_has_the_measured_files(commit, root, capsys, lost):
    pinned = commit(SOURCE | {"testing/b.gt.txt": "a typo"})
    newest = commit(SOURCE)
    fetch(pinned._replace(commit="1" * 40) if lost else pinned, root)
    assert files_in(root / "fraktur") == MEASURED
    assert newest.commit in capsys.readouterr().err


def test_other_files_in_place_of_a_lost_pin_are_told(commit, root, monkeypatch, capsys):
    changed = commit(SOURCE | {"testing/b.gt.txt": "newest"})
    monkeypatch.setitem(DATASETS, "fraktur", changed._replace(commit="1" * 40))
    choices.data("fraktur")
    assert "does not hold the same files" in capsys.readouterr().out
    assert changed.commit in (root / "fraktur.credit.txt").read_text("utf-8")


@pytest.mark.parametrize("fault", ["no repository", "no files", "no git"])
def test_a_failed_fetch_leaves_nothing_and_names_the_remedy(commit, root, monkeypatch, fault):
    dataset = commit({"README.md": "no lines"})
    if fault == "no repository":
        dataset = dataset._replace(url=(root.parent / "absent").as_uri())
    if fault == "no git":
        monkeypatch.setenv("PATH", "")
    with pytest.raises(LstmcoreError, match=r"(?s)`fraktur` cannot be fetched.*--data"):
        fetch(dataset, root)
    assert not list(root.iterdir())


def test_two_benchmarks_may_fetch_at_once(commit, root, monkeypatch):
    def meanwhile(*arguments):
        write(root / "fraktur", MEASURED)

    monkeypatch.setattr(fetching, "write_atomically", meanwhile)
    fetch(commit(SOURCE), root)
    assert files_in(root) == {f"fraktur/{name}": text for name, text in MEASURED.items()}


def test_a_given_folder_is_only_read(commit, root, monkeypatch, capsys):
    given = write(root.parent / "given" / "fraktur", MEASURED).parent
    monkeypatch.setitem(DATASETS, "fraktur", commit(SOURCE))
    monkeypatch.setattr(choices.CHOICES, "data", given)
    assert choices.data("fraktur/few") == given / "fraktur" / "few"
    with pytest.raises(LstmcoreError, match="has no folder `arabic`"):
        choices.data("arabic/test")
    assert capsys.readouterr() == ("", "")
    assert not root.exists()


def test_the_digests_are_those_of_the_public_data(public_data):
    found = {name: digest(public_data / name) for name in DATASETS}
    assert found == {name: dataset.digest for name, dataset in DATASETS.items()}
