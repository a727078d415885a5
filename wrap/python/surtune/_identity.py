"""Tells apart functions that share a name and a version."""

import contextlib
import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

_PLAIN = (int, float, complex, str, bytes, type(None))

_wrapped: dict[str, Callable[..., object]] = {}
"""The first function that this process has wrapped under each identity."""


def identify(function: Callable[..., object], declared: Collection[str], name: str | None) -> tuple[str, bytes]:
    """Gives a digest of what tells a function from its namesakes, and the file whose age is the function's.

    A function that its file does not determine has no such file, and so counts as new.
    """
    held = list(_held(function, declared))
    plain = [(key, value) for key, value in held if _is_plain(value)]
    identity = hashlib.sha256(repr((name or _origin(function), plain)).encode()).hexdigest()[:12]

    first = _wrapped.setdefault(identity, function)
    if first is function and inspect.isfunction(function) and not function.__closure__ and len(plain) == len(held):
        return identity, os.fsencode(function.__code__.co_filename)
    return identity, b"<none>"


def _origin(function: Callable[..., object]) -> object:
    """Says where a function is defined, alike for a script, its workers and a module that imports it."""
    file = Path(getattr(sys.modules.get(function.__module__), "__file__", None) or "")
    origin = (file.parent.name if file.stem == "__init__" else file.stem, function.__qualname__)
    if function.__name__ != "<lambda>":
        return origin

    code = inspect.unwrap(function).__code__
    return origin, code.co_code, code.co_names, [*filter(_is_plain, code.co_consts)]


def _held(function: Callable[..., object], declared: Collection[str]) -> Iterator[tuple[str, object]]:
    """Yields the defaults of the parameters that no call sets, and what the function and its decorators enclose."""
    for p in inspect.signature(function).parameters.values():
        if p.name not in declared and p.default is not p.empty:
            yield p.name, p.default

    layer: object = function
    while layer is not None:
        if inspect.isfunction(layer):
            for key, cell in zip(layer.__code__.co_freevars, layer.__closure__ or (), strict=True):
                with contextlib.suppress(ValueError):  # it has no value yet
                    yield key, cell.cell_contents
        layer = getattr(layer, "__wrapped__", None)


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, _PLAIN)
