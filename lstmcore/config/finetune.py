"""The `finetune` section of the settings."""

from pathlib import Path
from typing import Self

from pydantic import Field, PositiveInt, model_validator

from lstmcore.config.base import Section


class FinetuneSettings(Section):
    """What the first model takes from the start model, from a starter file and from word lists."""

    starter: Path | None = Field(
        None,
        description="The .traineddata that belongs to an lstmtraining checkpoint given as start",
    )
    only_data_characters: bool = Field(
        False, description="Drop the start model's characters that the ground truth does not use"
    )
    rehearsal: float = Field(
        0.25,
        ge=0,
        le=4,
        description="Rendered lines of the start model's language for each of yours; 0 may forget",
    )
    rehearsal_fonts: list[Path] = Field(
        [], description="More fonts for those lines; the bundled ones lack Indic and Asian scripts"
    )
    alphabet_from: Path | None = Field(
        None,
        description="A .traineddata whose alphabet, codes and dictionaries are used as they are",
    )
    append_index: int | None = Field(
        None,
        ge=0,
        description="Keep the start model's layers 0 to this one and add network.spec after them",
    )
    freeze: tuple[PositiveInt, ...] = Field(
        (), description="Layers that training leaves alone, numbered as by `lstmcore inspect`"
    )
    word_list: Path | None = Field(None, description="Words for the dictionary, one a line")
    number_list: Path | None = Field(
        None, description="Number patterns, one a line; a space or a digit stands for any digit"
    )
    punctuation_list: Path | None = Field(
        None, description="Punctuation patterns, one a line; a space stands for the word"
    )

    @model_validator(mode="after")
    def _one_source_of_the_alphabet(self) -> Self:
        if self.only_data_characters and self.alphabet_from:
            raise ValueError("set only_data_characters or alphabet_from, not both")
        return self
