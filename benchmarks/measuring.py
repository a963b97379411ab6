"""Timing, isolation and printing for the benchmarks."""

import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # peak resident memory


def isolated(function, *arguments):
    """Calls in a new process, so that frameworks share neither threads nor settings."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def python(*arguments):
    """Returns the cost of a Python command line."""
    began = time.perf_counter()
    line = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(errors.decode())
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1e6)


def command(name, *flags):
    return python("-m", f"dstc5_slu.{name}", *flags)


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_seconds(work):
    """Returns the best time of as many calls as take ten seconds. Noise only ever adds time."""
    times = []
    while sum(times) < 10:
        times.append(seconds(work))
    return min(times)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))


def spread(values):
    """Returns ".681 ± .002": the mean and standard deviation."""
    text = f"{statistics.mean(values):.3f}"
    if len(values) > 1:
        text += f" ± {statistics.stdev(values):.3f}"
    return text.replace("0.", ".")
