"""Times answered calls from Python beside those of the command. Run it in an empty folder."""

import json
import math
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import surtune

INPUTS = {name: {"range": [1, 2]} for name in "abcd"}
FORMULA = "print a * b + sin(c), exp(d / a), sqrt(b + c * d)"


def median_answer(call: Callable[[dict[str, float]], str], calls: int) -> float:
    rng, times = random.Random(1), []
    for _ in range(calls):
        inputs = {name: rng.uniform(1, 2) for name in INPUTS}
        began = time.perf_counter()
        source = call(inputs)
        if source == "surrogate":
            times.append(time.perf_counter() - began)
    return statistics.median(times)


def by_command(inputs: dict[str, float]) -> str:
    words = [sys.argv[1], "run", "formula.yaml", "--json", *(f"{name}={x}" for name, x in inputs.items())]
    source: str = json.loads(subprocess.run(words, check=True, capture_output=True).stdout)["source"]
    return source


@surtune.wrap(version="1", inputs=INPUTS, outputs={name: {"tolerance": "1%"} for name in "xyz"})
def function(a: float, b: float, c: float, d: float) -> tuple[float, float, float]:
    return a * b + math.sin(c), math.exp(d / a), math.sqrt(b + c * d)


outputs = {name: {"match": r"(\S+) (\S+) (\S+)", "group": i + 1, "tolerance": "1%"} for i, name in enumerate("xyz")}
run = "awk " + " ".join(f"-v {name}={{{{{name}}}}}" for name in INPUTS) + f" 'BEGIN {{ {FORMULA} }}'"
Path("formula.yaml").write_text(json.dumps({"run": run, "inputs": INPUTS, "outputs": outputs}))

with surtune.App("formula.yaml") as app, function:
    app.sweep(200)
    function.sweep(200)
    command = median_answer(by_command, 100)
    print(f"4 inputs, 3 outputs, 200 runs: an answer of the command takes {command * 1e3:.1f} ms")
    median_answer(lambda inputs: app(**inputs).source, 100)
    app.close()  # which waits until its model is distilled
    for name, serve in (("App", app), ("wrap", function.run)):
        took = median_answer(lambda inputs, serve=serve: serve(**inputs).source, 3000)
        print(f"Python's {name}: {took * 1e6:.1f} µs, {command / took:.0f}x less")
