"""All settings of a run. config/config.yaml is generated from the descriptions."""

from pathlib import Path
from typing import Any
from unicodedata import category

from pydantic import Field, field_validator

from lstmcore.config.base import Section
from lstmcore.config.cluster import ClusterSettings
from lstmcore.config.data import DataSettings
from lstmcore.config.distribute import DistributeSettings
from lstmcore.config.export import ExportSettings
from lstmcore.config.finetune import FinetuneSettings
from lstmcore.config.merge import MergeSettings
from lstmcore.config.network import NetworkSettings
from lstmcore.config.optimization import OptimizeOptions
from lstmcore.config.pages import PageSettings
from lstmcore.config.render import RenderSettings
from lstmcore.config.teaching import TeachingSettings
from lstmcore.config.train import TrainSettings

MAX_NAME_BYTES = 100


class Settings(Section):
    """What to train on, how, and where the result goes."""

    ground_truth: list[Path] = Field(
        [], description="Folders or files of lines or pages with their transcriptions."
    )
    validation_data: list[Path] = Field(
        [], description="Lines that choose the model. By default, a share of ground_truth."
    )
    test_data: list[Path] = Field(
        [], description="Lines that are only scored, once training has ended."
    )
    untranscribed: list[Path] = Field(
        [], description="Line images, page scans or PDFs without text, to learn from as well."
    )
    name: str = Field("model", description="The model's name, as in `tesseract -l NAME`.")
    output: Path = Field(Path("results"), description="Everything is written to <output>/<name>.")
    seed: int = Field(0, ge=0, lt=2**32, description="Seeds all random choices.")
    start_model: str | None = Field(
        None,
        description="Improve this model: a .traineddata, a checkpoint, a language as eng, or auto.",
    )
    sweep: dict[str, list[Any]] = Field(
        {},
        description="One run per combination, as in {seed: [0, 1], train.epochs: [5, 10]}.",
    )
    folds: int | None = Field(
        None, ge=2, le=100, description="Cross-validate: one run per fold of the lines."
    )
    data: DataSettings = DataSettings()
    pages: PageSettings = PageSettings()
    render: RenderSettings = RenderSettings()
    network: NetworkSettings = NetworkSettings()
    finetune: FinetuneSettings = FinetuneSettings()
    train: TrainSettings = TrainSettings()
    teaching: TeachingSettings = TeachingSettings()
    merge: MergeSettings = MergeSettings()
    distribute: DistributeSettings = DistributeSettings()
    optimization: OptimizeOptions = OptimizeOptions()
    export: ExportSettings = ExportSettings()
    cluster: ClusterSettings = ClusterSettings()

    @field_validator("name")
    @classmethod
    def _usable_name(cls, name: str) -> str:
        # Tesseract reads "+" and a leading "~" in a language as operators.
        usable = all(category(letter)[0] in "LMN" or letter in "_-." for letter in name)
        if not usable or name[:1] in "-." or len(name.encode()) > MAX_NAME_BYTES:
            raise ValueError(
                f"use up to {MAX_NAME_BYTES} letters, digits, '_', '-' and '.', "
                "and start with a letter or digit"
            )
        return name

    @property
    def folder(self) -> Path:
        """The folder that receives everything."""
        return self.output / self.name
