"""The pieces of a prompt, and the position ids that a model gives them."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from ._abi import SegmentKind


@dataclass(frozen=True)
class Segment:
    """The fields of `posenc_segment`. Grids count patches before merging, as `grid_thw` does."""

    kind: SegmentKind
    length: int
    height: int = 0
    width: int = 0
    seconds_per_frame: float = 0

    @classmethod
    def text(cls, tokens: int) -> Self:
        return cls("text", tokens)

    @classmethod
    def image(cls, height: int, width: int) -> Self:
        return cls("image", 1, height, width)

    @classmethod
    def video(cls, steps: int, height: int, width: int, seconds_per_frame: float = 0) -> Self:
        return cls("video", steps, height, width, seconds_per_frame)


@dataclass(frozen=True)
class PositionsInfo:
    """What a list of segments comes to. `fractional` ids need a floating dtype."""

    tokens: int
    axes: int
    fractional: bool
    next: float


class Positions(NamedTuple):
    """A call's `ids`, as [1, tokens, axes], and the `offset` that decoding goes on from."""

    ids: NDArray[Any]
    next: Any  # an int, unless the model leaves it fractional
