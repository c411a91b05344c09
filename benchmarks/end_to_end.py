"""Whole commands against the same jobs in Bambi, each a fresh process that may use every core."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from demur.bundled import bundled

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "XLA_FLAGS")
NUMERICAL = ("numpy", "pandas", "scipy", "sklearn", "numba", "pymc", "arviz", "matplotlib")


def measure(*arguments: object) -> dict:
    """Run Python with these arguments: wall and CPU seconds, peak megabytes, and its output."""
    command = [sys.executable, *map(str, arguments)]
    environment = {name: value for name, value in os.environ.items() if name not in THREAD_LIMITS}
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed")
    return {
        "wall": time.perf_counter() - start,
        "cpu": usage.ru_utime + usage.ru_stime,
        "megabytes": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1024),
        "printed": printed,
    }


def demur(*arguments: object, repeats: int = 3) -> dict:
    """The median of a few runs of one command."""
    runs = [measure("-m", "demur", *arguments) for _ in range(repeats)]
    return sorted(runs, key=lambda run: run["wall"])[repeats // 2]


def imports(*arguments: object) -> str:
    """The numerical libraries that one command loads."""
    command = [sys.executable, "-X", "importtime", "-m", "demur", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    return ", ".join(name for name in NUMERICAL if name in loaded) or "none"


def _records(runs: dict[str, dict]) -> list[dict]:
    return [{"job": job} | run | {"printed": None} for job, run in runs.items()]


def evaluation(tiny: bool) -> list[dict]:
    """``demur evaluate`` and ``demur report`` on heart, and five fits and predictions in Bambi."""
    peer = measure("-m", "benchmarks.bambi_peer", "bambi-folds", 50 if tiny else 1000)
    runs = {"Bambi: five fits": peer, "demur evaluate": demur("evaluate", "heart")}
    with TemporaryDirectory() as folder:
        runs["demur report"] = demur("report", "heart", "--out", Path(folder, "site"), repeats=1)
    return _records(runs)


def prediction(tiny: bool) -> list[dict]:
    """Risks and intervals for 100,000 rows drawn from heart, and how soon a command starts."""
    heart = pd.read_csv(bundled("data") / "heart.csv").drop(columns="HeartDisease")
    with TemporaryDirectory() as folder:
        many, one, model = (Path(folder, name) for name in ("many.csv", "one.csv", "model"))
        cases = heart.sample(1_000 if tiny else 100_000, replace=True, random_state=0)
        # Distinct rows, so that nobody gains from repeats.
        cases["Oldpeak"] += [row / 1e6 for row in range(len(cases))]
        cases.to_csv(many, index=False)
        heart.head(1).to_csv(one, index=False)
        runs = {}
        for job, name in (
            ("bambi-predict", "Bambi and ArviZ"),
            ("demur-predict", "Demur in Python"),
        ):
            run = measure("-m", "benchmarks.bambi_peer", job, 50 if tiny else 1000, many)
            runs[name] = run | {"wall": float(run["printed"].split()[-1]), "cpu": None}
        demur("fit", "heart", "--out", model, repeats=1)
        runs["demur predict"] = demur("predict", model, many)
        for name, command in (
            ("predict, one row", ("predict", model, one)),
            ("--help", ["--help"]),
        ):
            runs[f"demur {name}"] = demur(*command) | {"imports": imports(*command)}
    # A child's peak memory starts at its parent's, which is more than `--help` ever uses.
    runs["demur --help"]["megabytes"] = None
    return _records(runs)
