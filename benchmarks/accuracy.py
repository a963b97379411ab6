"""Prints test F1, training time, tagging speed and size, for our models and their peers.

python -m benchmarks.accuracy CORPUS... --systems dialogue tuned_svm [--utterances 500 1000]
"""

import argparse
import itertools
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measuring import isolated, print_header, print_row, spread
from benchmarks.systems import PEERS, PLAIN, measure
from dstc5_slu.config import MODEL_DEFAULTS


def main(corpora, systems, seeds, utterances, jobs, **settings):
    settings = {name: value for name, value in settings.items() if value is not None}
    timed, cases = jobs == 1, list(itertools.product(corpora, utterances, systems))

    def run(case):
        (data, size, system), seed = case
        return isolated(measure, system, data, seed, settings, size, timed)

    print_header("Corpus", "System", "F1", *["Training", "Tagging", "Weights"] * timed)
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(run, itertools.product(cases, range(seeds)))
        for data, size, system in cases:
            f1, *costs = zip(*itertools.islice(results, seeds), strict=True)
            training, rate, megabytes = map(statistics.median, costs)
            costs = [f"{training:.0f} s", f"{rate:,.0f}/s", f"{megabytes:.0f} MB"]
            name = Path(data).name + (f", {size:,}" if size else "")
            print_row(name, system, spread(f1), *costs * timed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    every = [*MODEL_DEFAULTS, *PEERS]
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--systems", nargs="+", choices=[*every, PLAIN], default=every)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--utterances", nargs="+", type=int, default=[None], help="to train on")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once; above 1, none is timed")
    parser.add_argument("--vectors")
    parser.add_argument("--encoder")
    parser.add_argument("--encoder_learning_rate", type=float)
    main(**vars(parser.parse_args()))
