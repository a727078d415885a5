"""A spec's program."""

import os
from collections.abc import Mapping, Sequence

from . import _command, _library
from ._errors import RunFailed
from ._layout import Description
from ._run import Run, Value
from ._wrapped import Handle, Job, Wrapped


class App(Wrapped):
    """The program that a spec describes. A call is served as by `surtune run`, but an answer starts no process.

    Its runs get the environment variables of the moment at which the App was made, or first used after `close`.
    """

    def __init__(self, spec: "str | os.PathLike[str]") -> None:
        super().__init__()
        self._path = os.path.abspath(spec)
        self._env = dict(os.environ)
        self._subject = _library.Subject(name=os.fsencode(self._path), file=os.fsencode(_library.command()))
        self._description: Description | None = None
        self._has_text = False
        if not _library.forked:
            self._open()

    def __reduce__(self) -> tuple[type["App"], tuple[str], Description | None]:
        return App, (self._path,), self._description

    def __setstate__(self, description: Description) -> None:
        self._description = self._description or description  # which a forked process cannot ask for

    def __repr__(self) -> str:
        return f"surtune.App({self._path!r})"

    def __call__(self, /, *args: Value, **named: Value) -> Run:
        """Serves a call. Inputs go by name or in the order of the spec, and knobs and `seed` by name."""
        return self._serve(args, named)

    def exact(self, /, *args: Value, **named: Value) -> Run:
        """Runs the program, whatever the surrogate or the cache knows."""
        return self._by_command(self._name_values(args, named), "--exact")

    def sweep(self, runs: int, /, jobs: int = 1, **held: Value) -> None:
        """Is `surtune sweep`: it fills the ranges of the inputs that are not held with so many runs in all."""
        self._campaign("sweep", runs, jobs, held)

    def tune(self, trials: int, /, jobs: int = 1, **inputs: Value) -> None:
        """Is `surtune tune`: it searches the knobs at these inputs. Later calls use what it finds."""
        self._campaign("tune", trials, jobs, inputs)

    def close(self) -> None:
        super().close()
        if not _library.forked:
            self._description = None  # the spec may be another when it is opened again

    def _campaign(self, verb: str, runs: int, jobs: int, values: Mapping[str, Value]) -> None:
        try:
            words = [verb, self._path, f"-n={runs}", f"-j={jobs}", *_command.words(values)]
            _command.run(words, self._environment(), shown=True)
        finally:
            self._sync()

    def _describe(self) -> Description:
        if self._description is None:
            self._description = Description.of(self._subject)
        return self._description

    def _open(self) -> Handle:
        if handle := self._handle:
            return handle
        with self._lock:
            if self._handle is None:  # the spec and the environment may be others than when it was last open
                self._env, self._description = dict(os.environ), Description.of(self._subject)
                self._has_text = any(variable.kind == "text" for variable in self._description.inputs)
            return self._handle or self._reopen(self._subject, [() for _ in self._describe().outputs])

    def _environment(self) -> dict[str, str]:
        """Gives the variables that the library's runs get, for those that the command makes."""
        if not _library.forked:
            self._open()
        return self._env

    def _name_values(self, args: Sequence[Value], named: Mapping[str, Value]) -> dict[str, Value]:
        return self._describe().name_values(args, named) if args else dict(named)

    def _history(self) -> str:
        return _command.run(["runs", self._path], self._env)

    def _serve(self, args: Sequence[Value], named: Mapping[str, Value]) -> Run:
        if _library.forked:
            return self._by_command(self._name_values(args, named))

        handle = self._open()
        layout = handle.layout
        inputs = layout.plain_inputs(args, named)
        if inputs is None or self._has_text:
            values = self._name_values(args, named)
            if not self._fit_in_row(values):
                return self._by_command(values)
            inputs = layout.inputs(values)

        outputs, bounds = layout.new_outputs(), layout.new_outputs()
        job = handle.call(handle.number, inputs, outputs, bounds)
        if job == 0:
            return Run(layout.known(outputs), layout.known(bounds), "surrogate")
        return self._await(Job(job))

    def _fit_in_row(self, values: Mapping[str, Value]) -> bool:
        """Reports whether the library can take a call: one with no file, text, knob, seed or unlisted choice."""
        inputs = {variable.name: variable for variable in self._describe().inputs}
        return not self._has_text and all(
            name in inputs and (value in inputs[name].choices if inputs[name].indexed else not isinstance(value, str))
            for name, value in values.items()
        )

    def _await(self, job: Job) -> Run:
        with job:
            for _ in job.requests():
                pass  # a program's runs are made by the command
            _library.check(job.end(None))
        run = _raise_failure(_command.run_of(_library.message()))

        # The lengths of fields are not in the spec. Once the command has answered, the library can with these.
        # Opening it for that must not change the environment of its runs.
        if run.source == "surrogate" and dict(os.environ) == self._env:
            outputs = [run.outputs.get(name, 0.0) for name in self._describe().outputs]
            self._reopen(self._subject, [() if isinstance(q, float) else (len(q),) for q in outputs])
        return run

    def _by_command(self, values: Mapping[str, Value], *flags: str) -> Run:
        printed = _command.run(["run", self._path, *_command.words(values), *flags], self._environment())
        self._sync()
        return _raise_failure(_command.run_of(printed))


def _raise_failure(run: Run) -> Run:
    if run.status != "ok":
        raise RunFailed(run)
    return run
