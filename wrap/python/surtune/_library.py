"""Finds libsurtune and the surtune command, and declares what wrap/c/binding.h does."""

import ctypes
import enum
import functools
import os
import shutil
import sys
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import cast

from ._errors import BadCall, Error, Refused

PACKAGE = Path(__file__).resolve().parent


class Code(enum.IntEnum):
    """The codes of surtune.h and the steps of binding.h."""

    ENDED = -3
    RUN = -2
    WAITING = -1
    OK = 0
    BAD_CALL = 1
    FAILED = 2
    INVALID = 3
    REFUSED = 4
    NOT_RECORDED = 6


class Subject(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("version", c_char_p),
        ("spec", c_char_p),
        ("lengths", POINTER(c_int)),
        ("file", c_char_p),
    )

    def with_lengths(self, lengths: Sequence[int]) -> "Subject":
        return Subject(self.name, self.version, self.spec, (c_int * len(lengths))(*lengths), self.file)


class Opened(ctypes.Structure):
    _fields_ = (("handle", c_int64), ("inputs", c_int), ("knobs", c_int), ("outputs", c_int))


forked = False
"""Whether this process is a fork of one that had loaded the library, whose threads a fork does not copy."""


def _note_fork() -> None:
    global forked
    forked = True


@functools.cache
def load() -> ctypes.CDLL:
    name = "libsurtune.dylib" if sys.platform == "darwin" else "libsurtune.so"
    places = [PACKAGE / name, (PACKAGE / "../../../lib" / name).resolve()]  # as installed, and in a checkout
    path = next((place for place in places if place.exists()), None)
    if path is None:
        raise Error(f"{places[0]} is missing; install the package with pip, or run `make lib` in its checkout")

    lib = ctypes.CDLL(str(path))
    os.register_at_fork(after_in_child=_note_fork)
    array = c_void_p
    for function, result, arguments in (
        (lib.surtune_message, c_char_p, ()),
        (lib.surtune_app_describe, c_int, (POINTER(Subject),)),
        (lib.surtune_app_open, c_int, (POINTER(Subject), POINTER(Opened))),
        (lib.surtune_app_gradient, c_int, (c_int64, array, array, array, array)),
        (lib.surtune_app_sync, c_int, (c_int64,)),
        (lib.surtune_app_close, c_int, (c_int64,)),
        (lib.surtune_job_call, c_int64, (c_int64, array, array, array)),
        (lib.surtune_job_sweep, c_int64, (c_int64, c_int)),
        (lib.surtune_job_tune, c_int64, (c_int64, c_int, array)),
        (lib.surtune_job_wait, c_int, (c_int64, array, array)),
        (lib.surtune_job_report, c_int, (c_int64, array, c_double, c_char_p)),
        (lib.surtune_job_end, c_int, (c_int64, array, array, POINTER(c_int))),
    ):
        function.restype, function.argtypes = result, cast("Sequence[type[c_int]]", arguments)
    return lib


def message() -> str:
    """Gives this thread's last error or JSON."""
    text: bytes = load().surtune_message()
    return text.decode(errors="replace")


def check(code: int) -> None:
    if code == Code.BAD_CALL:
        raise BadCall(message())
    if code == Code.REFUSED:
        raise Refused(message())
    if code != Code.OK:
        raise Error(message())


@functools.cache
def command() -> str:
    """Gives the surtune that was installed with the package, or else the one on PATH."""
    # pip's scripts lie four folders up, or one with --target. A checkout has them three up.
    folders = [os.path.normpath(PACKAGE / up / "bin") for up in ("../../../..", "..", "../../..")]
    return shutil.which("surtune", path=os.pathsep.join(folders)) or "surtune"
