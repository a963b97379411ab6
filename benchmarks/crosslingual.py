"""Trains the encoder model, and scores it on other languages with and without translation.

python -m benchmarks.crosslingual --data=ENGLISH_CORPUS TEST_SET...
"""

import argparse
import time
from pathlib import Path

from benchmarks.measuring import print_header, print_row, spread
from dstc5_slu import Config, ReadOptions, read_corpus, read_split
from dstc5_slu.runtime import load_tensorflow


def main(data, test_sets):
    load_tensorflow()
    from dstc5_slu import fit

    corpus, began = read_corpus(data), time.perf_counter()
    tagger = fit(corpus, Config(model="encoder"), print)
    print(f"Trained in {time.perf_counter() - began:.0f} s.")
    print(f"test {tagger.evaluate(corpus.test).overall}")
    print_header("Test set", "F1, as spoken", "F1, translated")
    for path in test_sets:
        splits = (read_split(path, None, ReadOptions(use_translation=use)) for use in (False, True))
        print_row(Path(path).name, *(spread([tagger.evaluate(each).overall.f1]) for each in splits))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("test_sets", nargs="+")
    main(**vars(parser.parse_args()))
