"""Settings for training one model over several jobs."""

from typing import Literal

from pydantic import Field

from lstmcore.config.base import Section


class DistributeSettings(Section):
    """Rounds of worker jobs and a merge, which replace the last training stage."""

    workers: int = Field(
        default=1, ge=1, le=256, description="Jobs that share the epochs; 1 trains in one job"
    )
    rounds: int = Field(default=30, ge=1, le=1000, description="Times the workers are merged")
    method: Literal["block_momentum", "average"] = Field(
        default="average", description="How the workers' weights are merged"
    )
    block_momentum: float | None = Field(
        default=None, ge=0, lt=1, description="Momentum between rounds; unset is 1 - 1/workers"
    )
    block_rate: float = Field(
        default=1.0, gt=0, le=2, description="Rate of the step that block momentum takes each round"
    )
