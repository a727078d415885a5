import functools
import importlib
import math
import sys
from collections.abc import Callable
from pathlib import Path

import emcee
import numpy
import pandas
import pytest
import scipy.optimize

import surtune
from surtune._identity import identify


def test_scipy_and_emcee_reach_the_true_conclusions_mostly_from_answers() -> None:
    runs = []

    @surtune.wrap(
        version="1",
        inputs={"b": {"range": [-2, 2]}, "a": {"range": [-2, 2]}},
        outputs={"bowl": {"tolerance": 0.1}, "curve": {"tolerance": 0.1}, "exact": {}},
    )
    def model(a: float, b: float = 0) -> dict[str, object]:
        runs.append(a)
        return {"bowl": (a - 0.3) ** 2 + (b + 0.2) ** 2, "curve": numpy.array([[a, b], [a + b, 1]]), "exact": 1}

    with model:
        model.sweep(120)
        swept = len(runs)

        found = scipy.optimize.minimize(lambda x: model(*x)["bowl"], [1, 1], method="Nelder-Mead")
        assert found.x == pytest.approx([0.3, -0.2], abs=0.15)

        def log_probability(x: numpy.ndarray) -> float:
            return -model(*x)["bowl"] / (2 * 0.3**2) if max(abs(x)) < 2 else -math.inf

        numpy.random.seed(1)
        sampler = emcee.EnsembleSampler(10, 2, log_probability)
        sampler.run_mcmc(numpy.random.normal(size=(10, 2)) / 10, 500)
        chain = sampler.get_chain(discard=100, flat=True)
        assert chain.mean(axis=0) == pytest.approx([0.3, -0.2], abs=0.1)
        assert chain.std(axis=0) == pytest.approx([0.3, 0.3], rel=0.25)
        assert len(runs) - swept < 1500

        answers = [run for run in model.map(numpy.linspace([0.4, 0], [0.5, 0], 20)) if run.source == "surrogate"]
        assert answers[0].outputs["curve"] == pytest.approx(numpy.array([[0.45, 0], [0.45, 1]]), abs=0.15)
        assert set(answers[0].outputs) == set(answers[0].bounds) == {"bowl", "curve"}
        assert model.gradient(0.8, b=0.1)["bowl"] == pytest.approx({"a": 1, "b": 0.6}, abs=0.25)

    # Opened again, it knows the form of its answers without a run.
    before = len(runs)
    results = [model(a) for a in numpy.linspace(0, 1, 50)]
    assert len(runs) - before < 40
    assert all(result["curve"].shape == (2, 2) for result in results)
    model.close()


def test_exceptions_reach_the_caller_and_are_recorded() -> None:
    @surtune.wrap(version="1", inputs={"x": {"range": [0, 9]}}, outputs={"y": {}}, require=["y < 5"])
    def inverse(x: float) -> float:
        if x == 7:
            raise KeyboardInterrupt
        return -math.inf if x == 8 else 1 / x

    with inverse:
        with pytest.raises(ZeroDivisionError):
            inverse(0)
        assert inverse(2) == 0.5
        assert inverse(8) == -math.inf
        with pytest.raises(KeyboardInterrupt):
            inverse(7)
        with pytest.raises(surtune.RunFailed, match="y < 5") as broken:
            inverse(0.1)
        assert broken.value.run.outputs == {"y": 10}
        with pytest.raises(surtune.BadCall, match="use map"):
            inverse(numpy.arange(3))
        with pytest.raises(ZeroDivisionError):
            inverse.map([1, 0], jobs=2)
        assert [run.status for run in inverse.map([{"x": 0}, {"x": 1}], check=False)] == ["failed", "ok"]

        history = inverse.runs()
    assert list(history.status[:5]) == ["failed", "ok", "invalid", "lost", "invalid"]
    assert list(history.x[:5]) == [0, 2, 8, 7, 0.1]
    assert history.y[1] == 0.5
    assert set(history.fingerprint) == {inverse._describe().fingerprint}


def test_knobs_are_tuned_and_keep_their_types() -> None:
    @surtune.wrap(
        version="1",
        inputs={"n": {"int": [1, 9]}},
        knobs={"method": {"choices": ["slow", "fast"]}, "block": {"int": [1, 3]}},
        outputs={"cost": {}, "twice": {}},
        minimize="cost",
    )
    def solve(n: int, method: str = "slow", block: int = 3) -> tuple[float, int]:
        return len(range(block)) + (10 if method == "slow" else 0), 2 * len(range(n))

    with solve:
        assert solve(4) == (13, 8)
        solve.tune(20, n=4)
        assert solve.run(n=4).knobs == {"method": "fast", "block": 1}
        assert solve(4, block=2) == (12, 8)


def test_a_result_of_another_length_is_given_but_not_learned() -> None:
    @surtune.wrap(version="1", inputs={"n": {"int": [1, 9]}}, outputs={"y": {"tolerance": 1}})
    def ragged(n: int) -> list[int]:
        return list(range(n))

    with ragged:
        assert ragged(2) == [0, 1]
        with pytest.warns(UserWarning, match="other lengths"):
            assert ragged(3) == [0, 1, 2]
        assert list(ragged.runs().status) == ["ok", "failed"]


def test_map_takes_the_values_of_a_row_by_their_names() -> None:
    @surtune.wrap(version="1", inputs={"a": {}, "b": {}}, outputs={"y": {}})
    def difference(a: float, b: float = 1) -> float:
        return a - b

    table = pandas.DataFrame({"b": [1.0], "a": [3.0]})
    with difference:
        for rows in (
            table,
            table["a"],
            [table.iloc[0]],
            table.itertuples(index=False),
            table.to_records(index=False),
            [pandas.Series([3, 1])],
        ):
            assert [run.outputs for run in difference.map(rows)] == [{"y": 2}]


def test_a_function_that_is_defined_anew_gets_no_answer_of_the_old_one() -> None:
    def define(offsets: list[float]) -> surtune.Function[float]:
        @surtune.wrap(version="1", inputs={"x": {"range": [0, 1]}}, outputs={"y": {"tolerance": 0.1}})
        def shifted(x: float) -> float:
            return x + offsets[0]

        return shifted

    with define([1]) as old:
        old.sweep(60)
        assert "surrogate" in [run.source for run in old.map(numpy.linspace(0.1, 0.9, 30))]
    with define([5]) as new:
        assert [new(x) for x in (0.2, 0.4, 0.6, 0.8)] == [5.2, 5.4, 5.6, 5.8]


def test_namesakes_keep_their_own_histories(monkeypatch: pytest.MonkeyPatch) -> None:
    def load(name: str) -> Callable[..., float]:
        Path(f"{name}.py").write_text("def simulate(x, c=1): return x + c")
        monkeypatch.syspath_prepend(".")
        return importlib.import_module(name).simulate

    def scaled(factor: float) -> Callable[..., float]:
        return functools.wraps(one)(lambda x: factor * one(x))

    def fingerprint(function: Callable[..., float], name: str | None = None) -> str:
        wrapped = surtune.wrap(version="1", name=name, inputs={"x": {}}, outputs={"y": {}})(function)
        return wrapped._describe().fingerprint

    one, other = load("one"), load("other")
    functions = [one, other, scaled(2), scaled(3), lambda x: x + 1, lambda x: x - 1, lambda x: x - 2]
    functions += [lambda x, c=c: x + c for c in (1, 2)]
    assert len({*map(fingerprint, functions)}) == len(functions)
    assert fingerprint(scaled(2)) == fingerprint(scaled(2))
    assert fingerprint(one, "shared") == fingerprint(other, "shared")

    # Only a function that its file determines is as old as that file.
    plain = load("plain")
    assert identify(plain, ["x"], None)[1].endswith(b"plain.py")
    importlib.reload(sys.modules["plain"])
    for new in (sys.modules["plain"].simulate, scaled(4), lambda x, data=[1]: x):
        assert identify(new, ["x"], None)[1] == b"<none>"


def test_a_state_folder_that_cannot_be_written_only_warns(
    monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]
) -> None:
    Path("file").touch()
    monkeypatch.setenv("SURTUNE_DIR", "file/state")

    with surtune.wrap(version="1", name="twice", inputs={"x": {}}, outputs={"y": {}})(lambda x: 2 * x) as twice:
        assert [twice(1), twice(2)] == [2, 4]
    assert "cannot be recorded" in capfd.readouterr().err


def test_a_bad_declaration_names_its_cause() -> None:
    def function(x: float, scale: float) -> dict[str, float]:
        return {"z": x * scale}

    with pytest.raises(surtune.BadCall, match="scale of function is neither an input nor a knob"):
        surtune.wrap(version="1", inputs={"x": {}})(function)
    with pytest.raises(surtune.BadCall, match="no parameter y"):
        surtune.wrap(version="1", inputs={"y": {}})(function)
    with pytest.raises(surtune.BadCall, match="rang"):
        surtune.wrap(version="1", inputs={"x": {"rang": [0, 1]}, "scale": {}})(function)(1, 1)
    with pytest.raises(surtune.BadCall, match=r"gave \['z'\], but its outputs are \['y'\]"):
        surtune.wrap(version="1", inputs={"x": {}, "scale": {}}, outputs={"y": {}})(function)(1, 1)
    with pytest.raises(surtune.BadCall, match="give one with name="):
        surtune.wrap(version="1", inputs={"x": {}})(functools.partial(function, scale=2))
    with pytest.raises(surtune.BadCall, match="remove the /"):
        surtune.wrap(version="1", inputs={"x": {}})(lambda x, /: x)
