"""Runs commands as whole processes, and reports their time and memory."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

DQS = (sys.executable, "-m", "dqs_core")


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float = 0
    megabytes: float = 0
    output: str = ""


def options(description: str | None, rounds: int) -> tuple[int, Path]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument("--folder", type=Path, default=Path(".benchmarks"), help="keeps the data and the peers")
    arguments = parser.parse_args()
    return arguments.rounds, arguments.folder.absolute()


def environment_of(lock: Path, folder: Path) -> Path:
    """The Python of an environment that holds exactly what the lock file pins."""
    python, installed = folder / lock.stem / "bin" / "python", folder / lock.stem / "installed.lock"
    if not installed.exists() or installed.read_text() != lock.read_text():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder / lock.stem], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "--disable-pip-version-check", "--no-deps", "-r", lock], check=True
        )
        installed.write_text(lock.read_text())
    return python


def run(command: Sequence[object], folder: Path, exits: Sequence[int] = (0,)) -> Run:
    """Runs in `folder`, free of the caller's own DQS settings."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DQS_")}
    environment |= {"DO_NOT_TRACK": "1"}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - started
        if process.returncode not in exits:
            raise SystemExit(f"{command} exited with {process.returncode}")
        output.seek(0)
        unit = 1 if sys.platform == "darwin" else 1024
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6, output.read())


def interleave(contenders: Mapping[str, Callable[[], Run]], rounds: int) -> dict[str, Run]:
    """Median times and the peak memory. Taking turns spreads a machine's moods evenly."""
    runs: dict[str, list[Run]] = {name: [] for name in contenders}
    for number in range(rounds):
        for name, contender in contenders.items():
            runs[name].append(contender())
            print(f"round {number + 1}: {name}: {runs[name][-1].seconds:.1f} s", file=sys.stderr)
    return {
        name: Run(
            statistics.median(each.seconds for each in own),
            statistics.median(each.cpu_seconds for each in own),
            max(each.megabytes for each in own),
        )
        for name, own in runs.items()
    }


def print_table(results: Mapping[str, Run], reference: str) -> None:
    print(f"\n| Work | Seconds | CPU seconds | Peak MB | Time against: {reference} |\n|---|--:|--:|--:|--:|")
    for name, each in results.items():
        ratio = each.seconds / results[reference].seconds
        memory = f"{each.megabytes:,.0f}" if each.megabytes else ""
        seconds, cpu = (f"{time:.{1 if time > 2 else 2}f}" if time else "" for time in (each.seconds, each.cpu_seconds))
        print(f"| {name} | {seconds} | {cpu} | {memory} | {ratio:.2f} |")
