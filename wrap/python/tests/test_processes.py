"""Ctrl-C, multiprocessing and installation, each in processes of its own."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from surtune import _library

POOL = r"""
import multiprocessing, sys, surtune

@surtune.wrap(version="1", inputs={"x": {"range": [0, 9]}}, outputs={"y": {}})
def square(x):
    return x * x

if __name__ == "__main__":
    method, first = sys.argv[1:]
    if first == "called":
        square(9)
    pool = multiprocessing.get_context(method).Pool(2)
    print(pool.map(square, range(4)))
    if first == "called":
        print([run.outputs["y"] for run in pool.map(surtune.App("echo.yaml"), [5, 6])])
    pool.close()
    pool.join()
"""


def recorded(name: str, key: str) -> list[object]:
    printed = subprocess.run([_library.command(), "runs", name, "--json"], check=True, capture_output=True).stdout
    return sorted(run[key] if key == "status" else run["inputs"][key] for run in map(json.loads, printed.splitlines()))


@pytest.mark.parametrize(
    ("method", "first", "kept"),
    [("spawn", "called", [0, 1, 2, 3, 9]), ("fork", "idle", [0, 1, 2, 3]), ("fork", "called", [9])],
)
def test_a_pool_gives_the_results(method: str, first: str, kept: list[int]) -> None:
    Path("pool.py").write_text(POOL)
    Path("echo.yaml").write_text("run: echo {{x}}\ninputs: {x: {range: [0, 9]}}\noutputs: {y: '(.+)'}")
    done = subprocess.run([sys.executable, "pool.py", method, first], capture_output=True, text=True, timeout=120)

    assert done.stdout == "[0, 1, 4, 9]\n" + "[5.0, 6.0]\n" * (first == "called"), done.stderr
    assert ("spawn" in done.stderr) == (kept == [9])
    assert recorded("square", "x") == kept


@pytest.mark.parametrize("call", ["app(x=1)", "app.exact(x=1)", "app.map([1, 2, 3], jobs=2)"])
def test_ctrl_c_stops_the_program_and_keeps_its_record(call: str) -> None:
    os.mkfifo("started")
    Path("slow.yaml").write_text("script: |\n  echo {{x}} > $STARTED\n  sleep 600\ninputs: {x: {range: [0, 9]}}")
    script = (
        "import signal, surtune\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a shell's background job starts with it ignored
        f"app = surtune.App('slow.yaml')\ntry: {call}\nexcept KeyboardInterrupt: print('stopped')"
    )
    env = {**os.environ, "STARTED": os.path.abspath("started")}

    python = subprocess.Popen([sys.executable, "-c", script], env=env, stdout=subprocess.PIPE, text=True)
    with python, open("started") as started:
        started.readline()
        python.send_signal(signal.SIGINT)
        assert python.communicate(timeout=60)[0] == "stopped\n"
    assert "lost" in recorded("slow.yaml", "status")


def test_pip_installs_the_package_with_its_library_and_command(monkeypatch: pytest.MonkeyPatch) -> None:
    checkout = os.environ["PYTHONPATH"]
    monkeypatch.delenv("PYTHONPATH")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", "venv/bin/python", "--no-cache-dir"]
    subprocess.run([*pip, "install", "--quiet", "--no-index", checkout], check=True)

    Path("echo.yaml").write_text(
        "run: echo {{x}} 2\ninputs: {x: {range: [0, 9]}}\noutputs: {y: {match: '(\\d)', pick: all}}"
    )
    script = "import surtune; print(surtune.App('echo.yaml')(x=4).outputs, surtune._library.command())"
    printed = subprocess.run(["venv/bin/python", "-c", script], check=True, capture_output=True, text=True).stdout
    assert printed == f"{{'y': [4.0, 2.0]}} {os.path.realpath('venv/bin/surtune')}\n"
