"""Timing a command and its peak memory, for every benchmark. Linux and macOS."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

PRODUCT = (sys.executable, "-m", "fairness_card")
_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    exit_code: int
    output: str
    errors: str


def measure(command: Command, *, cap_mb: int | None = None) -> Run:
    """Run in a process of its own. On Linux its peak is at least this one's size, so stay small."""

    def cap() -> None:
        if cap_mb:
            resource.setrlimit(resource.RLIMIT_AS, (cap_mb * 2**20, cap_mb * 2**20))

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, preexec_fn=cap)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _MAXRSS_PER_MB
        return Run(seconds, cpu, peak, process.returncode, output.read(), errors.read())


def interleaved(commands: Mapping[str, Command], rounds: int) -> dict[str, Run]:
    """Take turns, so that other load falls on all alike. Gives median times and the highest peak."""
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            run = measure(command)
            if run.exit_code:
                sys.exit(f"{name} exited with {run.exit_code}:\n{run.output[-2000:]}{run.errors[-2000:]}")
            runs[name].append(run)
    return {name: _typical(each) for name, each in runs.items()}


def _typical(runs: Sequence[Run]) -> Run:
    seconds = statistics.median(run.seconds for run in runs)
    cpu = statistics.median(run.cpu_seconds for run in runs)
    return Run(seconds, cpu, max(run.peak_mb for run in runs), 0, runs[0].output, runs[0].errors)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
