"""Builds C and Fortran programs against `make lib`, as its users do."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


def run(*command: str | Path, cwd: Path) -> str:
    env = {name: value for name, value in os.environ.items() if not name.startswith("SURTUNE_")}
    env["PKG_CONFIG_PATH"] = str(ROOT / "lib/pkgconfig")
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compile_c(source: Path, folder: Path, *options: str) -> Path:
    flags = run("pkg-config", "--cflags", "--libs", "surtune", cwd=folder).split()
    run("cc", "-O2", "-Wall", "-Wextra", "-Werror", *options, source, *flags, "-lm", "-o", source.stem, cwd=folder)
    return folder / source.stem


@pytest.fixture(scope="module")
def host(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return compile_c(ROOT / "wrap/c/tests/host.c", tmp_path_factory.mktemp("host"))


def test_errors_are_codes_with_messages(host: Path, tmp_path: Path) -> None:
    run(host, "errors", cwd=tmp_path)


def test_a_host_is_answered_and_keeps_its_signals_and_traps(host: Path, tmp_path: Path) -> None:
    run(host, "answers", cwd=tmp_path)


def test_ranks_that_never_close_lose_no_run(host: Path, tmp_path: Path) -> None:
    run("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3", host, "unclosed", cwd=tmp_path)

    runs = map(json.loads, run(ROOT / "bin/surtune", "runs", "line", "--json", cwd=tmp_path).splitlines())
    assert sorted(r["inputs"]["x"] for r in runs) == sorted([0, 0.2, 0.4, 0.6, 0.8] * 3)


def test_a_program_runs_with_no_signal_blocked(host: Path, tmp_path: Path) -> None:
    (tmp_path / "mask.yaml").write_text(r"""
run: awk -v x={{x}} '/SigBlk/ {print "y", x, "blocked", $2; exit x >= 1}' /proc/self/status
inputs: {x: {range: [0, 1]}}
outputs: {y: 'y (\S+)', blocked: 'blocked (\S+)'}
cache: true
""")
    run(host, "program", cwd=tmp_path)


def test_the_c_example(tmp_path: Path) -> None:
    printed = run(compile_c(ROOT / "examples/pendulum/pendulum.c", tmp_path, "-fopenmp"), cwd=tmp_path)

    found = re.fullmatch(r"mean period (\S+) s; (\d+) of 100000 calls were answered\n", printed)
    assert found, printed
    assert float(found[1]) == pytest.approx(3.085, rel=0.005)  # by another integration
    assert int(found[2]) > 80000


def test_the_fortran_example(tmp_path: Path) -> None:
    flags = "-DCMAKE_Fortran_FLAGS=-O2 -std=f2018 -Wall -Werror -ffpe-trap=invalid,zero,overflow"
    run("cmake", ROOT / "examples/rod", f"-DCMAKE_PREFIX_PATH={ROOT}", flags, cwd=tmp_path)
    run("cmake", "--build", ".", cwd=tmp_path)

    found = re.fullmatch(r"peak (\S+); steps (\d+), against (\d+)\n", run("./rod", cwd=tmp_path))
    assert found
    assert float(found[1]) == pytest.approx(0.2791, abs=0.0005)  # by the cosine series
    assert int(found[2]) < int(found[3]) / 2


def test_a_fortran_function_is_wrapped(tmp_path: Path) -> None:
    flags = run("pkg-config", "--libs", "surtune", cwd=tmp_path).split()
    sources = [ROOT / "include/surtune.f90", ROOT / "wrap/c/tests/function.f90"]
    run("gfortran", "-std=f2018", "-fcheck=all", *sources, *flags, cwd=tmp_path)

    assert run("./a.out", cwd=tmp_path).split("\n") == ["6.0 8.0 0", "2 the function returned 3", ""]
