"""Answers a simulation's calls from a learned surrogate when the error can be vouched for, and otherwise runs it.

`App` opens the spec of a program, and `wrap` wraps a Python function.
"""

from ._app import App
from ._decorator import wrap
from ._errors import BadCall, Error, Refused, RunFailed
from ._function import Function
from ._run import Run

__all__ = ["App", "BadCall", "Error", "Function", "Refused", "Run", "RunFailed", "wrap"]
