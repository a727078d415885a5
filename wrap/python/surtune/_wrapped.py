"""What programs and functions have in common."""

import abc
import json
import multiprocessing.util
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

from . import _command, _library
from ._errors import BadCall, RunFailed
from ._layout import Description, Layout, Row, Shape
from ._library import Code
from ._run import Run, Value

if TYPE_CHECKING:
    import pandas

Self = TypeVar("Self", bound="Wrapped")
Arguments: TypeAlias = "Mapping[str, Value] | Iterable[Value] | Value"


class Handle:
    """An app that is open in the library. It is closed when the last call lets go of it, or the process ends."""

    def __init__(self, subject: _library.Subject, layout: Layout) -> None:
        lib, opened = _library.load(), _library.Opened()
        _library.check(lib.surtune_app_open(subject.with_lengths(layout.lengths), opened))
        self.number: int = opened.handle
        self.layout = layout
        self.call = lib.surtune_job_call
        # Unlike atexit, this is also run by the workers of multiprocessing.
        self.close = multiprocessing.util.Finalize(self, lib.surtune_app_close, (self.number,), exitpriority=0)


class Job:
    """A call or a campaign under way in the library."""

    def __init__(self, number: int) -> None:
        _library.check(max(-number, 0))
        self.number = number

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        if self.number:
            self.end(None)  # which cancels it

    def requests(self, inputs: "Row | None" = None, knobs: "Row | None" = None) -> Iterator[None]:
        """Yields whenever the function must be run with these arrays, until the job has ended."""
        while (step := _library.load().surtune_job_wait(self.number, inputs, knobs)) != Code.ENDED:
            _command.check_interrupt()
            if step == Code.RUN:
                yield
            elif step != Code.WAITING:
                _library.check(step)

    def end(self, outputs: "Row | None") -> int:
        number, self.number = self.number, 0
        code: int = _library.load().surtune_job_end(number, outputs, None, None)
        return code


class Wrapped(abc.ABC):
    """A program or a function. It may be called from many threads at once."""

    def __init__(self) -> None:
        self._handle: Handle | None = None
        self._lock = threading.RLock()

    @abc.abstractmethod
    def _describe(self) -> Description: ...

    @abc.abstractmethod
    def _open(self) -> Handle: ...

    @abc.abstractmethod
    def _name_values(self, args: Sequence[Value], named: Mapping[str, Value]) -> dict[str, Value]: ...

    @abc.abstractmethod
    def _serve(self, args: Sequence[Value], named: Mapping[str, Value]) -> Run:
        """Serves a call, and raises RunFailed if its run goes wrong."""

    @abc.abstractmethod
    def _history(self) -> str:
        """Gives what `surtune runs --json` prints."""

    def _checked(self, args: Sequence[Value], named: Mapping[str, Value]) -> Run:
        """Is `_serve`, but a function's own exception is raised as it is."""
        try:
            return self._serve(args, named)
        except RunFailed as failure:
            error = failure.__cause__ or failure
        raise error

    def _reopen(self, subject: _library.Subject, shapes: Sequence[Shape]) -> Handle:
        with self._lock:
            handle = self._handle
            if handle is None or handle.layout.shapes != list(shapes):
                handle = self._handle = Handle(subject, Layout(self._describe(), shapes))
            return handle

    def _sync(self) -> None:
        if self._handle is not None and not _library.forked:
            _library.load().surtune_app_sync(self._handle.number)  # a failure has been warned of

    def map(self, rows: "Iterable[Arguments]", jobs: int = 1, check: bool = True) -> list[Run]:
        """Serves a call for each row, with so many real runs at a time, and gives them in the rows' order.

        A row's values go by their names if they have any, and else in the order of a call's arguments. So `rows` may
        also be a NumPy array or a data frame. With `check=False`, a run that goes wrong is given, and not raised.
        """
        if jobs < 1:
            raise BadCall(f"jobs is {jobs}; it must be 1 or more")
        if hasattr(rows, "columns") and hasattr(rows, "to_dict"):
            rows = rows.to_dict("records")

        def serve(row: "Arguments") -> Run:
            try:
                return (self._checked if check else self._serve)(*_split(row))
            except RunFailed as failure:
                if check:
                    raise
                return failure.run

        if jobs == 1:
            return [serve(row) for row in rows]

        stop = threading.Event()
        pool = ThreadPoolExecutor(jobs, initializer=setattr, initargs=(_command.maps, "stop", stop))
        try:
            return list(pool.map(serve, rows))
        except KeyboardInterrupt:
            stop.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def gradient(self, /, *args: Value, **named: Value) -> dict[str, dict[str, float]]:
        """Gives the slopes of the surrogate's answer, as `gradient[output][input]`. It makes no run.

        It has the outputs that are one number with a tolerance, and the inputs with a range. The gate
        vouches for the answers and not for their slopes; where it cannot, this raises Refused.
        """
        handle = self._open()
        layout = handle.layout
        inputs = layout.inputs(self._name_values(args, named))
        outputs, slopes = layout.new_outputs(), layout.new_inputs()

        gradient, start = {}, 0
        for name, shape, length in zip(layout.description.outputs, layout.shapes, layout.lengths, strict=True):
            weights = layout.new_outputs()
            weights[start] = 1
            _library.check(_library.load().surtune_app_gradient(handle.number, inputs, weights, outputs, slopes))
            if not shape and outputs[start] == outputs[start]:
                gradient[name] = {
                    v.name: slopes[i] for i, v in enumerate(layout.description.inputs) if v.kind == "real"
                }
            start += length
        return gradient

    def runs(self) -> "pandas.DataFrame":
        """Gives the history, oldest first, with a column for each input, knob and output. It needs pandas.

        Answers and very brief runs are mostly only counted: their row has no values, and `count` says how many.
        """
        import pandas

        self._sync()
        records: list[_command.Record] = [json.loads(line) for line in self._history().splitlines()]
        rows = []
        for r in records:
            values = r["inputs"] | r["knobs"] | _command.quantities(r["outputs"])
            facts = {key: r.get(key) for key in ("id", "source", "status", "purpose", "seconds", "fingerprint")}
            facts.update(started=pandas.Timestamp(r.get("started")), count=r.get("count", 1))
            rows.append({**{key + "_" * (key in values): fact for key, fact in facts.items()}, **values})
        return pandas.DataFrame(rows)

    def close(self) -> None:
        """Writes the last records, and finishes learning that is due. A later call opens the app again."""
        with self._lock:
            handle, self._handle = self._handle, None
        code = (handle and handle.close()) or Code.OK
        if code != Code.NOT_RECORDED:  # which has been warned of, and must not end the caller's job
            _library.check(code)

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _split(row: "Arguments") -> tuple[Sequence[Value], Mapping[str, Value]]:
    """Gives the positional and the named values of a row."""
    # A mapping or a pandas row has keys, a named tuple has fields, and a NumPy record has them in its type.
    keys = list(row.keys()) if hasattr(row, "keys") else []
    if isinstance(row, Mapping) or (keys and all(isinstance(key, str) for key in keys)):
        return (), dict(cast("Mapping[str, Value]", row))

    fields = getattr(row, "_fields", None) or getattr(getattr(row, "dtype", None), "names", None)
    if fields:
        return (), dict(zip(fields, cast("Iterable[Value]", row), strict=True))
    return (tuple(row) if isinstance(row, Iterable) and not isinstance(row, str) else (row,)), {}
