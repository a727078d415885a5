import pickle
from pathlib import Path

import numpy
import pandas
import pytest

import surtune

LINE = r"""
run: awk -v x={{x}} -v side={{side}} -f line.awk
files: [line.awk]
inputs: {x: {range: [0, 1]}, side: {choices: [left, right], default: left}}
outputs:
  y: {match: 'y (\S+)', tolerance: 0.05}
  pair: {match: 'p (\S+)', pick: all, tolerance: 0.05}
"""
PROGRAM = 'BEGIN { if (x < 0) exit 3; print "y", %d * x + (side == "right"); print "p", x; print "p", 2 - x }'


def line(slope: int = 3) -> surtune.App:
    Path("line.yaml").write_text(LINE)
    Path("line.awk").write_text(PROGRAM % slope)
    return surtune.App("line.yaml")


def test_answers_stay_in_the_process_and_end_when_the_deck_changes() -> None:
    with line() as app:
        app.sweep(100, jobs=2)
        xs = numpy.random.default_rng(1).uniform(0.1, 0.9, 100)
        runs = app.map(pandas.DataFrame({"x": xs, "side": "right"}))
        assert [run.outputs["y"] for run in runs] == pytest.approx(3 * xs + 1, abs=0.05)
        assert runs[-1].outputs["pair"] == pytest.approx(numpy.array([xs[-1], 2 - xs[-1]]), abs=0.05)

        # An answer of the library's is counted, where the command's would have a record with its inputs.
        history = app.runs()
        counted = history[(history.source == "surrogate") & history.x.isna()]["count"].sum()
        assert counted > 50
        assert history["count"].sum() == 200
        assert app.gradient(x=0.5)["y"] == pytest.approx({"x": 3}, abs=0.3)

        Path("line.awk").write_text(PROGRAM % 4)
        run = app(0.5)
        assert (run.source, run.outputs["y"]) == ("run", 2)


def test_bad_calls_and_failed_runs_are_told_apart() -> None:
    with pytest.raises(surtune.BadCall, match=r"absent\.yaml"):
        surtune.App("absent.yaml")

    with line() as app:
        for call, cause in [({}, "x has no default"), ({"x": 1, "z": 1}, "z"), ({"x": "one"}, "not a number")]:
            with pytest.raises(surtune.BadCall, match=cause):
                app(**call)
        with pytest.raises(surtune.RunFailed, match="3") as failure:
            app(x=-1)
        assert failure.value.run.status == "failed"
        assert [run.status for run in app.map([[-1], [1]], jobs=2, check=False)] == ["failed", "ok"]
        assert app.exact(1, "right").outputs["y"] == 4

        Path("line.yaml").write_text(LINE.replace("  y:", "  height:"))
        with pytest.raises(surtune.BadCall, match="open it again"):
            app(x=1)


def test_an_app_that_is_opened_again_reads_its_spec_and_environment_anew(monkeypatch: pytest.MonkeyPatch) -> None:
    spec = "run: echo ${SCALE}{{digit}}\ninputs: {digit: [e1, e2]}\noutputs: {y: '(.+)'}\n"
    Path("a.yaml").write_text(spec)
    monkeypatch.setenv("SCALE", "1")
    with surtune.App("a.yaml") as app:
        pickled = pickle.dumps(app)

    Path("a.yaml").write_text(spec.replace("e1, e2", "e2, e1"))
    monkeypatch.setenv("SCALE", "3")
    with app, pickle.loads(pickled) as copy:
        assert [call("e2").outputs["y"] for call in (app, app.exact, copy)] == [300, 300, 300]


def test_files_text_and_knobs_reach_the_program_as_data() -> None:
    Path("count.yaml").write_text(r"""
run: grep -c {{case}} -e {{word}} {{deck}}
inputs: {deck: {file: true}, word: {}}
knobs: {case: [--no-ignore-case, -i]}
outputs: {lines: '(\d+)'}
""")
    Path("my deck").write_text("a; b\nA; B\n")

    with surtune.App("count.yaml") as app:
        assert app(deck=Path("my deck"), word="a; b").outputs == {"lines": 1}
        assert app("my deck", "a; b", case="-i").outputs == {"lines": 2}
