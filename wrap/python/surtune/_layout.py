"""Turns named values into the library's arrays of doubles, and back."""

import ctypes
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Literal, TypeAlias

from . import _library
from ._errors import BadCall
from ._run import Quantity, Value, as_field

if TYPE_CHECKING:
    Row: TypeAlias = ctypes.Array[ctypes.c_double]
else:
    Row = ctypes.Array

Shape: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Variable:
    """An input or a knob, as foreign.Variable describes it."""

    name: str
    kind: Literal["real", "integer", "choice", "text"]
    choices: list[Value]
    indexed: bool
    default: "Value | None"
    typical: "Value | None"

    def number(self, value: Value) -> float:
        if self.indexed:
            if value not in self.choices:
                raise BadCall(f"{self.name} is {value!r}, which is none of {self.choices}")
            return self.choices.index(value)
        if isinstance(value, str | PathLike) or not hasattr(value, "__float__") or getattr(value, "size", 1) != 1:
            raise BadCall(f"{self.name} must be one number, not {value!r}; for many calls, use map")
        return float(value)

    def value(self, number: float) -> Value:
        if self.indexed:
            return self.choices[int(number)]
        if self.kind == "integer":
            return int(number)
        return next((choice for choice in self.choices if choice == number), number)


@dataclass(frozen=True)
class Description:
    """What foreign.Description says of an app."""

    name: str
    state: str
    fingerprint: str
    inputs: list[Variable]
    knobs: list[Variable]
    outputs: list[str]

    @staticmethod
    def of(subject: _library.Subject) -> "Description":
        _library.check(_library.load().surtune_app_describe(subject))
        fields = json.loads(_library.message())
        for key in ("inputs", "knobs"):
            fields[key] = [Variable(**variable) for variable in fields[key]]
        return Description(**fields)

    def name_values(self, args: Sequence[Value], named: Mapping[str, Value]) -> dict[str, Value]:
        """Gives positional values the names of the inputs, in the order of the spec."""
        if len(args) > len(self.inputs):
            raise BadCall(f"{self.name} has {len(self.inputs)} inputs, but {len(args)} values were given")
        values = {variable.name: value for variable, value in zip(self.inputs, args, strict=False)}
        if twice := values.keys() & named.keys():
            raise BadCall(f"{min(twice)} is given twice")
        return {**values, **named}

    def complete(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """Gives every input its value or its default."""
        names = [variable.name for variable in self.inputs]
        if unknown := values.keys() - names:
            raise BadCall(f"{self.name} has no input {min(unknown)}; its inputs are {', '.join(names)}")

        complete = {}
        for variable in self.inputs:
            value = values.get(variable.name, variable.default)
            if value is None:
                raise BadCall(f"input {variable.name} has no default; give it")
            complete[variable.name] = value
        return complete


class Layout:
    """The arrays of an open app."""

    def __init__(self, description: Description, shapes: Sequence[Shape]) -> None:
        self.description = description
        self.shapes = list(shapes)
        self.lengths = [math.prod(shape) for shape in shapes]
        self.new_inputs = ctypes.c_double * len(description.inputs)
        self.new_knobs = ctypes.c_double * len(description.knobs)
        self.new_outputs = ctypes.c_double * sum(self.lengths)

        self._names = [variable.name for variable in description.inputs]
        self._plain = not any(variable.indexed for variable in description.inputs)
        self._scalar = not any(shapes)

    def plain_inputs(self, args: Sequence[Value], named: Mapping[str, Value]) -> "Row | None":
        """Is `inputs`, quickly, for a call that gives a number for each input in one way. Else it gives None."""
        if not self._plain or len(args) + len(named) != len(self._names):
            return None
        try:
            values = map(named.__getitem__, self._names) if named else args
            return self.new_inputs(*values)  # type: ignore[misc]  # it refuses what is no number
        except (KeyError, TypeError):
            return None

    def inputs(self, values: Mapping[str, Value]) -> Row:
        complete = self.description.complete(values)
        return self.new_inputs(*(variable.number(complete[variable.name]) for variable in self.description.inputs))

    def quantities(self, row: Row) -> dict[str, Quantity]:
        numbers = row[:]
        if self._scalar:
            return dict(zip(self.description.outputs, numbers, strict=True))

        quantities: dict[str, Quantity] = {}
        start = 0
        for name, shape, length in zip(self.description.outputs, self.shapes, self.lengths, strict=True):
            quantities[name] = as_field(numbers[start : start + length], shape) if shape else numbers[start]
            start += length
        return quantities

    def known(self, row: Row) -> dict[str, Quantity]:
        """Is `quantities` without the outputs that an answer lacks."""
        if self._scalar:
            return {name: x for name, x in zip(self.description.outputs, row[:], strict=True) if x == x}

        quantities = self.quantities(row)
        start = 0
        for name, length in zip(self.description.outputs, self.lengths, strict=True):
            if row[start] != row[start]:
                del quantities[name]
            start += length
        return quantities


def values_of(variables: Sequence[Variable], row: Row) -> dict[str, Value]:
    return {variable.name: variable.value(number) for variable, number in zip(variables, row[:], strict=True)}
