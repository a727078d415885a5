"""A served call."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from numpy import float64
    from numpy.typing import NDArray

Value: TypeAlias = "float | str | PathLike[str]"
Quantity: TypeAlias = "float | NDArray[float64] | list[float]"
Source: TypeAlias = Literal["run", "surrogate", "cache"]
Status: TypeAlias = Literal["ok", "invalid", "failed", "timeout", "lost"]


@dataclass(slots=True)
class Run:
    """What came of a call. A field is a NumPy array, or a list where NumPy is not installed."""

    outputs: dict[str, Quantity]
    """An answer has only the outputs with a tolerance."""
    bounds: dict[str, Quantity]
    """The error bounds of an answer. A real result has none."""
    source: Source
    status: Status = "ok"
    reason: str = ""
    knobs: dict[str, Value] = field(default_factory=dict)
    kept: str | None = None
    """The folder of the files that the spec keeps."""


def as_field(numbers: Sequence[float], shape: Sequence[int]) -> Quantity:
    try:
        import numpy  # only here, since it is slow to import
    except ImportError:
        return [float(x) for x in numbers]
    return numpy.array(numbers, dtype=float).reshape(shape)
