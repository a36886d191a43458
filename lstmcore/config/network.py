"""The `network` section of the settings."""

from pydantic import Field

from lstmcore.config.base import Section

DEFAULT_SPEC = "[1,36,0,1 Ct3,3,16 Mp3,3 Lfys48 Lfx96 Lrx96 Lfx192 O1c1]"
# It makes as many frames as the default, so the same lines fit both.
QUICK_SPEC = "[1,36,0,1 Ct3,3,16 Mp4,3 Lfys32 Lfx48 Lrx96 O1c1]"


class NetworkSettings(Section):
    """The layers to train."""

    spec: str | None = Field(
        None,
        description=f"VGSL spec; unset: the start model's layers, or else {DEFAULT_SPEC}",
    )
