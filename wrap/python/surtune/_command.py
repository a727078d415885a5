"""Runs the surtune command."""

import json
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from typing import TypedDict

from . import _library
from ._errors import BadCall, Error
from ._run import Quantity, Run, Source, Status, Value, as_field

_BAD_CALL = 125
_NOTICE = "surtune: "


class _Maps(threading.local):
    stop: threading.Event | None = None
    """In a thread of `map`, it is set when the caller has been interrupted."""


maps = _Maps()


class Record(TypedDict, total=False):
    """The part of a run's JSON that the package reads."""

    id: str
    started: str
    source: Source
    status: Status
    purpose: str
    fingerprint: str
    reason: str
    seconds: float
    count: int
    kept: str
    inputs: dict[str, Value]
    knobs: dict[str, Value]
    outputs: dict[str, float | list[float]]
    bounds: dict[str, float | list[float]]


def check_interrupt() -> None:
    """Passes on to a thread of `map` the Ctrl-C that only the main thread gets."""
    if maps.stop is not None and maps.stop.is_set():
        raise KeyboardInterrupt


def words(values: Mapping[str, Value]) -> list[str]:
    return [f"{name}={_text(value)}" for name, value in values.items()]


def _text(value: Value) -> str:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return str(value).lower() if type(value).__name__ in ("bool", "bool_") else str(value)


def run(arguments: Sequence[str], env: Mapping[str, str], *, shown: bool = False) -> str:
    """Gives the JSON that a command prints. With `shown`, its progress goes to stderr."""
    try:
        process = subprocess.Popen(
            [_library.command(), *arguments, "--json"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=None if shown else subprocess.PIPE,
            env=env,
            errors="replace",
        )
    except OSError as error:
        raise Error(f"cannot start the surtune command: {error}; put it on PATH") from error

    printed, notices = _communicate(process)
    if process.returncode == 0 or (printed and arguments[0] == "run"):
        return printed

    lines = [line.removeprefix(_NOTICE) for line in (notices or "").splitlines() if line.startswith(_NOTICE)]
    kind = BadCall if process.returncode == _BAD_CALL else Error
    raise kind("; ".join(lines) or f"surtune {arguments[0]} ended with {process.returncode}; its message is on stderr")


def _communicate(process: "subprocess.Popen[str]") -> tuple[str, str | None]:
    with process:
        try:
            while True:
                try:
                    return process.communicate(timeout=0.05)
                except subprocess.TimeoutExpired:
                    check_interrupt()
        except BaseException:
            process.send_signal(signal.SIGINT)  # it stops its program, and keeps the finished runs
            process.communicate()
            raise


def run_of(printed: str) -> Run:
    record: Record = json.loads(printed)
    return Run(
        quantities(record["outputs"]),
        quantities(record["bounds"]),
        record["source"],
        record["status"],
        record["reason"],
        record["knobs"],
        record.get("kept"),
    )


def quantities(numbers: Mapping[str, float | list[float]]) -> dict[str, Quantity]:
    return {name: as_field(q, [len(q)]) if isinstance(q, list) else float(q) for name, q in numbers.items()}
