"""What a transcriber has done that is not ground truth: marks, half-typed texts, the palette."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from lstmcore.documents import SIZE_LIMIT
from lstmcore.errors import LstmcoreError
from lstmcore.files import read_text, write_atomically

OWN_FOLDER = ".transcribe"
"""Hidden, so that no search for ground truth enters it."""

State = Literal["open", "skipped", "confirmed", "rejected"]


class Mark(BaseModel):
    """A decision that leaves no other trace. `text` is what the line said when it was made."""

    state: State
    text: str
    time: float


class Notebook(BaseModel):
    """Marks and unfinished texts go by the keys of their lines."""

    version: Literal[1] = 1
    marks: dict[str, Mark] = {}
    unfinished: dict[str, str] = {}
    palette: list[str] | None = None

    @classmethod
    def read(cls, path: Path) -> Notebook:
        try:
            return cls.model_validate_json(read_text(path, SIZE_LIMIT) if path.exists() else "{}")
        except ValidationError as error:
            raise LstmcoreError(
                f"{path}: the file is damaged, or from a later lstmcore. If you delete it, "
                "confirmed lines and corrections stay, and only marks such as skips are lost."
            ) from error

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json())
