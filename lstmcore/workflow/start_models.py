"""What a run must know of its start models before any job.

One that lies in the run's own folder would be replaced or pruned, so the run reads a copy in
work/kept/. A copy belongs to the lines and settings that train from it. So the command that trained
on from its own model has nothing to do when it is repeated, and any change goes on from the newest.
"""

from contextlib import suppress
from pathlib import Path

from lstmcore import hdf5
from lstmcore.config.loading import changed_settings
from lstmcore.config.schema import dotted_values
from lstmcore.config.settings import Settings
from lstmcore.errors import LstmcoreError
from lstmcore.files import write_atomically
from lstmcore.model.store import read_notes, read_trained_lines
from lstmcore.runfolder import layout
from lstmcore.runfolder.digests import Contents, digest, file_digest, file_settings
from lstmcore.runfolder.ledger import read_ledger
from lstmcore.runfolder.step_settings import counted
from lstmcore.tessformat import container, parameters
from lstmcore.tessformat.binary import Malformed

NO_PART_IN_TRAINING = ("export", "cluster")


def with_copies(settings: Settings, contents: Contents, may_write: bool) -> Settings:
    """Let the settings name copies in place of such files."""
    folder, files = settings.folder.resolve(), file_settings(dotted_values(settings))
    own = {
        name: Path(value).resolve()
        for name, value in files.items()
        if name.partition(".")[0] in ("start_model", "finetune")
        and Path(value).suffix in (".traineddata", ".h5")
        and Path(value).resolve().is_relative_to(folder)
    }
    if not own:
        return settings
    others = contents.of_settings({name: files[name] for name in files.keys() - own.keys()})
    counts = counted(dotted_values(settings), others)
    training = {n: each for n, each in counts.items() if not n.startswith(NO_PART_IN_TRAINING)}
    place = settings.folder / layout.WORK / layout.KEPT / digest(training | dict.fromkeys(own))
    copies = {}
    for name, path in own.items():
        copy = place / "-".join(path.relative_to(folder).parts)
        if copy.is_file() and _still_stands_for(path, copy):
            copies[name] = str(copy)
        elif not path.is_file():
            raise LstmcoreError(f"{path}: there is no such model file. Check the path.")
        elif may_write:
            write_atomically(copy, path.read_bytes())
            copies[name] = str(copy)
    return changed_settings(settings, copies)


def _still_stands_for(path: Path, copy: Path) -> bool:
    """It does unless somebody other than the run has put another file at `path`."""
    if not path.is_file() or not path.stat().st_size or file_digest(path) == file_digest(copy):
        return True
    if path.parent.name != layout.CHECKPOINTS:
        return read_ledger(path.parent).is_unaltered(path.name)
    with suppress(LstmcoreError):
        return read_notes(path).start_model == str(copy)
    return False


def copy_folders(settings: Settings) -> list[str]:
    """Name the folders in which a run's copies may lie."""
    files = file_settings(dotted_values(settings)).values()
    return [Path(file).parent.name for file in files if isinstance(file, str)]


def lines_seen_by(start_model: str | None) -> bytes:
    """Read a model's memory of its training lines, and no more. A step will tell of any damage."""
    path = Path(start_model or "")
    with suppress(LstmcoreError, Malformed):
        config = bytes(container.read_components(path).get(container.CONFIG, b""))
        return parameters.split_trained_lines(config.decode(errors="replace"))[1]
    with suppress(LstmcoreError, ValueError), hdf5.open_file(path, "model") as file:
        return read_trained_lines(file["model"])
    return b""
