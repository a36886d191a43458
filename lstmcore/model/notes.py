"""What a stored model says about where it came from."""

from dataclasses import dataclass, field

from lstmcore.documents import Document
from lstmcore.model.stored_form import StoredForm


@dataclass(frozen=True)
class Notes:
    """`initialise` writes these, and training adds its `history`, as metrics.json shows it.

    `fresh_layers` says that untrained layers were appended to the start model. `new_codes` are the
    outputs that it lacked, and `frozen` names the matrices that training leaves alone.

    `keeping` is how much of the start model to keep, as `finetune.rehearsal` gives it, and
    `rehearsal` holds the text and font of each line for that. `start_cer` is how the start model
    reads a sample of the training lines.
    """

    fine_tuning: bool = False
    start_model: str | None = None
    fresh_layers: bool = False
    new_codes: list[int] = field(default_factory=list)
    new_characters: dict[str, int] = field(default_factory=dict)
    frozen: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    keeping: float = 0.0
    rehearsal: list[tuple[str, str]] = field(default_factory=list)
    start_cer: float | None = None
    history: Document = field(default_factory=dict)


STORED_NOTES = StoredForm(
    Notes,
    "fine_tuning start_model fresh_layers new_codes new_characters frozen warnings history "
    "keeping rehearsal start_cer",
)
