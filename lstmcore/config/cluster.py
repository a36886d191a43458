"""What jobs ask of a scheduler. Nothing here changes a result."""

from pydantic import Field

from lstmcore.config.base import Section


class ClusterSettings(Section):
    """Limits on the threads and run time that are otherwise derived from the data."""

    threads: int | None = Field(
        None,
        ge=1,
        description="Cores per job. By default: all granted cores on one machine, "
        "and on a cluster as many as a minibatch can use.",
    )
    max_minutes: int = Field(
        1440,
        ge=1,
        description="The longest run time that a job asks for. Training continues in a new job.",
    )
