"""A wrapped Python function."""

import contextlib
import functools
import math
import os
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeAlias, TypeVar, cast

from . import _command, _library
from ._errors import RunFailed
from ._form import Form
from ._layout import Description, Layout, Row, values_of
from ._library import Code
from ._run import Run, Status, Value
from ._wrapped import Handle, Job, Wrapped

Result = TypeVar("Result")
Answer: TypeAlias = tuple[Layout, Row, Row]
"""The outputs and bounds of an answer."""


@dataclass
class _Attempt:
    """One run of the function."""

    knobs: dict[str, Value]
    seconds: float = 0
    result: object = None
    form: Form | None = None
    numbers: list[float] = field(default_factory=list)
    error: Exception | None = None
    status: Status = "ok"
    reason: str = ""


class Function(Wrapped, Generic[Result]):
    """What `wrap` makes of a function. A call gives what the function would, and `run` tells more."""

    def __init__(self, function: Callable[..., Result], subject: _library.Subject, inputs: list[str]) -> None:
        super().__init__()
        functools.update_wrapper(self, function)
        self._function = function
        self._inputs = inputs
        self._subject = subject
        self._description: Description | None = None
        self._form: Form | None = None

    def __reduce__(self) -> str:
        return self._function.__qualname__

    def __call__(self, /, *args: Value, **named: Value) -> Result:
        """Gives the surrogate's answer if the gate vouches for it, and else runs the function with the best knobs.

        A call that sets anything but inputs goes straight to the function, and is not recorded.
        """
        if _library.forked or len(args) > len(self._inputs) or (named and not named.keys() <= set(self._inputs)):
            return self._unwrapped(args, named)

        served = self._call(args, named)
        if not isinstance(served, _Attempt):
            layout, outputs, _ = served
            return cast(Result, cast(Form, self._form).pack(layout.quantities(outputs)))
        if served.error is not None:
            raise served.error
        if served.status == "invalid" and all(map(math.isfinite, served.numbers)):  # -inf is a log-likelihood's due
            raise RunFailed(self._run_of(served))
        return cast(Result, served.result)

    def run(self, /, *args: Value, **named: Value) -> Run:
        """Is a call that gives a Run, with the source and the bounds."""
        return self._checked(args, named)

    def sweep(self, runs: int) -> None:
        """Fills the inputs' ranges with so many runs in all, and learns from them."""
        handle = self._open()
        self._campaign(handle, _library.load().surtune_job_sweep(handle.number, runs))

    def tune(self, trials: int, /, **inputs: Value) -> None:
        """Searches the knobs at these inputs or, with none, across their ranges. Later calls use what it finds."""
        handle = self._open(inputs)
        at = handle.layout.inputs(inputs) if inputs else None
        self._campaign(handle, _library.load().surtune_job_tune(handle.number, trials, at), inputs)

    def close(self) -> None:
        super().close()
        self._description = None  # the state folder may be another when it is opened again

    def _describe(self) -> Description:
        if self._description is None:
            self._description = Description.of(self._subject)
        return self._description

    def _name_values(self, args: Sequence[Value], named: Mapping[str, Value]) -> dict[str, Value]:
        return self._describe().name_values(args, named)

    def _history(self) -> str:
        description = self._describe()
        return _command.run(["runs", description.name], {**os.environ, "SURTUNE_DIR": description.state})

    def _known(self) -> Handle | None:
        """Opens the app, if the form of its results is known."""
        with self._lock:
            self._form = self._form if self._handle else Form.load(self._describe())
            return None if self._form is None else self._reopen(self._subject, self._form.shapes)

    def _open(self, at: Mapping[str, Value] | None = None) -> Handle:
        """Opens the app. If the form of its results is not yet known, a call at typical inputs shows it."""
        if self._known() is None:
            typical = {v.name: v.typical for v in self._describe().inputs if v.typical is not None}
            self(**{**typical, **(at or {})})
        return cast(Handle, self._handle)

    def _unwrapped(self, args: Sequence[Value], named: Mapping[str, Value]) -> Result:
        if _library.forked:
            _warn_of_fork()
        return self._function(*args, **named)

    def _serve(self, args: Sequence[Value], named: Mapping[str, Value]) -> Run:
        served = self._call(args, named)
        if not isinstance(served, _Attempt):
            layout, outputs, bounds = served
            return Run(layout.known(outputs), layout.known(bounds), "surrogate")

        run = self._run_of(served)
        if run.status != "ok":
            raise RunFailed(run) from served.error
        return run

    def _run_of(self, attempt: _Attempt) -> Run:
        outputs = {}
        if attempt.form is not None:
            layout = Layout(self._describe(), attempt.form.shapes)
            outputs = layout.quantities(layout.new_outputs(*attempt.numbers))
        return Run(outputs, {}, "run", attempt.status, attempt.reason, attempt.knobs)

    def _call(self, args: Sequence[Value], named: Mapping[str, Value]) -> _Attempt | Answer:
        handle = self._handle or self._known()
        if handle is None:
            return self._first_call(self._name_values(args, named))

        layout = handle.layout
        inputs = layout.plain_inputs(args, named) or layout.inputs(self._name_values(args, named))
        outputs, bounds = layout.new_outputs(), layout.new_outputs()
        job = handle.call(handle.number, inputs, outputs, bounds)
        if job == 0:
            return layout, outputs, bounds
        with Job(job) as begun:
            return self._finish(layout, begun, layout.description.complete(self._name_values(args, named)))

    def _first_call(self, values: Mapping[str, Value]) -> _Attempt:
        """Runs the function before the app is opened, since that takes the lengths of its outputs."""
        description = self._describe()
        values = description.complete(values)
        scalars = Layout(description, [() for _ in description.outputs])
        inputs = scalars.inputs(values)
        attempt = self._attempt(values, {knob.name: cast(Value, knob.default) for knob in description.knobs})

        if attempt.form is None:
            # Only to record the failure, whose traceback would keep the handle open.
            with contextlib.closing(Handle(self._subject, scalars)) as handle:
                return self._record(handle, inputs, values, attempt)

        self._form = attempt.form
        handle = self._reopen(self._subject, attempt.form.shapes)
        attempt.form.save(description)
        return self._record(handle, inputs, values, attempt)

    def _record(self, handle: Handle, inputs: Row, values: Mapping[str, Value], attempt: _Attempt) -> _Attempt:
        job = handle.call(handle.number, inputs, handle.layout.new_outputs(), None)
        if job == 0:
            return attempt
        with Job(job) as begun:
            return self._finish(handle.layout, begun, values, attempt)

    def _finish(self, layout: Layout, job: Job, inputs: Mapping[str, Value], made: _Attempt | None = None) -> _Attempt:
        """Makes the runs of a call, and gives the last."""
        attempts = list(self._attempts(layout, job, inputs, made))
        code = job.end(None)
        if code not in (Code.FAILED, Code.INVALID):
            _library.check(code)

        last = attempts[-1]
        if code == Code.INVALID:
            last.status, last.reason = "invalid", _library.message()
        return last

    def _campaign(self, handle: Handle, number: int, inputs: Mapping[str, Value] | None = None) -> None:
        first_error = None
        with Job(number) as job:
            for attempt in self._attempts(handle.layout, job, inputs or {}):
                first_error = first_error or attempt.error
            code = job.end(None)
        if code == Code.FAILED and first_error is not None:
            raise first_error  # since every run has failed
        _library.check(code)

    def _attempts(
        self, layout: Layout, job: Job, given: Mapping[str, Value], made: _Attempt | None = None
    ) -> Iterator[_Attempt]:
        """Makes each run that a job asks for, unless it has been made. The given inputs reach it as they are."""
        description, inputs, knobs = layout.description, layout.new_inputs(), layout.new_knobs()
        for _ in job.requests(inputs, knobs):
            setting = values_of(description.knobs, knobs)
            if made is None or made.knobs != setting:
                made = self._attempt({**values_of(description.inputs, inputs), **given}, setting)
            attempt, made = made, None

            failure = attempt.reason or self._misfit(attempt)
            outputs = layout.new_outputs() if failure else layout.new_outputs(*attempt.numbers)
            text = failure.encode(errors="replace") or None
            _library.check(_library.load().surtune_job_report(job.number, outputs, attempt.seconds, text))
            yield attempt

    def _attempt(self, inputs: Mapping[str, Value], knobs: dict[str, Value]) -> _Attempt:
        attempt, began = _Attempt(knobs), time.perf_counter()
        try:
            try:
                attempt.result = self._function(**inputs, **knobs)
            finally:
                attempt.seconds = time.perf_counter() - began
            attempt.form, attempt.numbers = Form.of(attempt.result, self._describe().outputs)
        except Exception as error:
            attempt.error, attempt.status, attempt.reason = error, "failed", f"{type(error).__name__}: {error}"
        return attempt

    def _misfit(self, attempt: _Attempt) -> str:
        """Says why a result cannot be learned from, or gives "". Its caller gets it all the same."""
        if attempt.form == self._form:
            return ""
        problem = "the result has other lengths or another type than the first of this version"
        warnings.warn(f"{self._describe().name}: {problem}, so it is recorded as failed", stacklevel=2)
        return problem


@functools.cache
def _warn_of_fork() -> None:
    warnings.warn(
        "surtune cannot answer or record in a process forked after its first call, so the function just runs; "
        'start workers with multiprocessing.get_context("spawn")',
        stacklevel=4,
    )
