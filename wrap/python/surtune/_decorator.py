"""The `wrap` decorator, which writes a function's spec."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict, TypeVar

from ._errors import BadCall
from ._function import Function
from ._identity import identify
from ._library import Subject

Result = TypeVar("Result")


class VariableKeys(TypedDict, total=False):
    """The keys of an input or a knob, as in a spec."""

    range: Sequence[float]
    int: Sequence[int]
    choices: Sequence[float | str]
    log: bool
    step: float
    default: float | str
    when: str


class OutputKeys(TypedDict, total=False):
    """The keys of an output, as in a spec."""

    tolerance: float | str
    agree: float | str


def wrap(
    *,
    version: str,
    inputs: Mapping[str, VariableKeys] | None = None,
    outputs: Mapping[str, OutputKeys] | None = None,
    knobs: Mapping[str, VariableKeys] | None = None,
    name: str | None = None,
    where: Sequence[str] | None = None,
    require: Sequence[str] | None = None,
    reference: Mapping[str, float | str] | None = None,
    minimize: str | None = None,
    maximize: str | None = None,
    explore: float | None = None,
    risk: float | None = None,
    audit: float | None = None,
) -> Callable[[Callable[..., Result]], Function[Result]]:
    """Wraps a function whose first parameters are the inputs, and whose later ones include the knobs.

    The function gives its one output, or a dict or a tuple of several. Change `version` whenever its results
    change. The other arguments are the keys of a spec; the default `name` is the function's. Functions
    of different modules share a history only if they are given the same `name`.
    """
    keys = {
        "outputs": outputs,
        "where": where,
        "require": require,
        "reference": reference,
        "minimize": minimize,
        "maximize": maximize,
        "explore": explore,
        "risk": risk,
        "audit": audit,
    }

    def decorate(function: Callable[..., Result]) -> Function[Result]:
        if not str(version):
            raise BadCall("a function needs a version; change it whenever its results change")
        if not name and not hasattr(function, "__name__"):
            raise BadCall(f"{function!r} has no name; give one with name=")
        parameters = inspect.signature(function).parameters
        app_name = name or function.__name__
        _check_parameters(app_name, parameters, inputs or {}, knobs or {})

        ordered = _declare(parameters, inputs or {})
        spec = {"inputs": ordered, "knobs": _declare(parameters, knobs or {})} | keys
        text = json.dumps({key: value for key, value in spec.items() if value is not None}, default=_plain)
        identity, source = identify(function, [*ordered, *(knobs or {})], name)
        subject = Subject(app_name.encode(), f"{version}+{identity}".encode(), text.encode(), None, source)
        return Function(function, subject, list(ordered))

    return decorate


def _check_parameters(
    name: str,
    parameters: Mapping[str, inspect.Parameter],
    inputs: Mapping[str, VariableKeys],
    knobs: Mapping[str, VariableKeys],
) -> None:
    takes_any = any(p.kind == p.VAR_KEYWORD for p in parameters.values())
    for declared in (*inputs, *knobs):
        if declared not in parameters and not takes_any:
            raise BadCall(f"{name} has no parameter {declared}; name its inputs and knobs as its parameters")
        if declared in parameters and parameters[declared].kind == inspect.Parameter.POSITIONAL_ONLY:
            raise BadCall(f"parameter {declared} of {name} is given by name; remove the / after it")

    last_input = max((i for i, p in enumerate(parameters) if p in inputs), default=-1)
    for i, p in enumerate(parameters.values()):
        if p.name in inputs or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            continue
        if p.name not in knobs and p.default is p.empty:
            raise BadCall(f"parameter {p.name} of {name} is neither an input nor a knob; declare it, or give a default")
        if i < last_input and p.kind != p.KEYWORD_ONLY:
            raise BadCall(f"parameter {p.name} of {name} is no input; put it after the inputs")


def _declare(
    parameters: Mapping[str, inspect.Parameter], declared: Mapping[str, VariableKeys]
) -> dict[str, VariableKeys]:
    """Puts inputs or knobs in the order of the parameters, and gives them those parameters' defaults."""
    variables: dict[str, VariableKeys] = {}
    for name in dict.fromkeys([*(p for p in parameters if p in declared), *declared]):
        variables[name] = declared[name].copy()
        if name in parameters and isinstance(parameters[name].default, int | float | str):
            variables[name].setdefault("default", parameters[name].default)
    return variables


def _plain(value: object) -> object:
    """Gives what JSON can hold of a NumPy value, a range or a mapping."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence):
        return list(value)
    raise BadCall(f"a spec cannot hold {value!r}")
