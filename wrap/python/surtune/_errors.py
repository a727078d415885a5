"""The package's exceptions."""

from ._run import Run


class Error(Exception):
    """Any error of surtune's."""


class BadCall(Error, ValueError):
    """The spec or the inputs are at fault, and nothing was run."""


class Refused(Error):
    """The surrogate cannot vouch for an answer, and only an answer would do."""


class RunFailed(Error):
    """A run gave no result, or one that breaks a limit. `run` tells what there is to know."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run

    def __str__(self) -> str:
        return f"{self.run.status}: {self.run.reason}"
