"""How a function packs its outputs, so that an answer looks like its own result."""

import contextlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ._errors import BadCall
from ._layout import Description, Shape
from ._run import Quantity

_FORMAT = 1


@dataclass(frozen=True)
class Form:
    """It is learned from a function's first result, and kept in the state folder for later processes."""

    kind: Literal["value", "tuple", "list", "dict"]
    shapes: tuple[Shape, ...]

    @staticmethod
    def of(result: object, names: Sequence[str]) -> tuple["Form", list[float]]:
        """Gives the form of a result, and its numbers."""
        kind: Literal["value", "tuple", "list", "dict"]
        if isinstance(result, Mapping):
            if set(result) != set(names):
                raise BadCall(f"the function gave {list(result)}, but its outputs are {list(names)}; make them equal")
            kind, values = "dict", [result[name] for name in names]
        elif len(names) == 1 or (not names and result is None):
            kind, values = "value", [result][: len(names)]
        elif isinstance(result, tuple | list) and type(result) in (tuple, list) and len(result) == len(names):
            kind, values = "tuple" if isinstance(result, tuple) else "list", list(result)
        else:
            raise BadCall(f"the function gave a {type(result).__name__}; give a dict, or a tuple of {list(names)}")

        numbers: list[float] = []
        shapes = tuple(_flatten(name, value, numbers) for name, value in zip(names, values, strict=True))
        return Form(kind, shapes), numbers

    def pack(self, outputs: dict[str, Quantity]) -> object:
        if self.kind == "value":
            return next(iter(outputs.values()), None)
        if self.kind == "dict":
            return outputs
        return tuple(outputs.values()) if self.kind == "tuple" else list(outputs.values())

    @staticmethod
    def load(description: Description) -> "Form | None":
        try:
            stored = json.loads(_path(description).read_bytes())
        except (OSError, ValueError):
            return None  # the next run shows it again
        if stored.get("format") != _FORMAT or stored["outputs"] != description.outputs:
            return None
        return Form(stored["kind"], tuple(map(tuple, stored["shapes"])))

    def save(self, description: Description) -> None:
        stored = {"format": _FORMAT, "outputs": description.outputs, "kind": self.kind, "shapes": self.shapes}
        with contextlib.suppress(OSError):  # the library warns of a state folder that cannot be written
            _path(description).parent.mkdir(exist_ok=True)
            _path(description).write_text(json.dumps(stored))


def _path(description: Description) -> Path:
    return Path(description.state, "python", f"{description.name}-{description.fingerprint}.json")


def _flatten(name: str, value: object, numbers: list[float]) -> Shape:
    """Adds the numbers of an output to a list, and gives its shape."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, int | float):
        numbers.append(float(value))
        return ()
    if not isinstance(value, list | tuple) or not value:
        raise BadCall(f"output {name} must be a number or an array of numbers, not {value!r}")

    before = len(numbers)
    shape = (len(value), *[_flatten(name, item, numbers) for item in value][0])  # noqa: RUF015
    if len(numbers) - before != math.prod(shape):
        raise BadCall(f"the rows of output {name} differ in length")
    return shape
