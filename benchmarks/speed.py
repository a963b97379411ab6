"""Times the study's network beside its peers on one corpus, each in a process of its own.

python -m benchmarks.speed --data=CORPUS [--training_only]
"""

import argparse
import importlib
import itertools
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import best_seconds, command, isolated, print_header, print_row, seconds
from benchmarks.peers.common import choose
from dstc5_slu import Config, read_corpus
from dstc5_slu.client import request_rows
from dstc5_slu.runtime import load_tensorflow

TEXTBOOK_ROWS = 20_000
TEXTBOOKS = {
    "textbook Keras": ("textbook_keras", "TextbookKeras"),
    "PyTorch": ("textbook_torch", "TextbookTorch"),
    "ONNX Runtime": ("textbook_torch", "TextbookOnnx"),
}


def size(dialogues):
    return sum(map(len, dialogues))


def textbook(name, corpus):
    module, kind = TEXTBOOKS[name]
    return getattr(importlib.import_module(f"benchmarks.peers.{module}"), kind)(corpus)


def textbook_training(name, data):
    """Returns utterances a second over an epoch, after a few steps to trace and warm up.

    Of a large corpus a random share is timed, with the same share of dev and the whole vocabulary.
    """
    corpus = read_corpus(data)
    peer = textbook(name, corpus)
    order = np.random.default_rng(0).permutation(len(peer.train_rows))[:TEXTBOOK_ROWS]
    peer.dev_rows = peer.dev_rows[: len(peer.dev_rows) * len(order) // len(peer.train_rows)]
    rows, peer.targets = [peer.train_rows[row] for row in order], peer.targets[order]
    peer.train_rows = rows[:1280]
    peer.epoch()
    peer.train_rows = rows
    return len(rows) / seconds(peer.epoch)


def textbook_tagging(name, data):
    corpus = read_corpus(data)
    peer = textbook(name, corpus)
    return size(corpus.test) / best_seconds(lambda: peer.tag(corpus.test))


def linear_tagging(kind, data):
    corpus = read_corpus(data)
    peer = getattr(importlib.import_module("benchmarks.peers.linear"), kind)(corpus, seed=0)
    return size(corpus.test) / best_seconds(
        lambda: choose(peer.scores(corpus.test), 0.3, peer.labels)
    )


def our_training(data, folder):
    """Returns utterances a second over the second epoch, and saves the run."""
    load_tensorflow()
    from dstc5_slu import fit

    corpus = read_corpus(data)
    tagger = fit(corpus, Config(max_epochs=2))
    tagger.save(folder / "run")
    return size(corpus.train) / tagger.run.curve[1].seconds


def our_tagging(data, folder):
    load_tensorflow()
    from dstc5_slu import Tagger

    tagger, test = Tagger.load(folder / "run"), read_corpus(data).test
    return size(test) / best_seconds(lambda: list(tagger.tag_many(test)))


def our_predict(data, folder, copies=10):
    """Returns rows a second through the command, less its time on ten rows."""
    test = read_corpus(data).test
    lines = [
        json.dumps({"dialogue": f"{copy} {each.name}", "speaker": u.speaker, "text": u.text}) + "\n"
        for copy, each in itertools.product(range(copies), test)
        for u in each
    ]
    times = []
    for count in (10, len(lines)):
        (folder / "in.jsonl").write_text("".join(lines[:count]))
        flags = [
            f"--run_dir={folder}/run",
            f"--data={folder}/in.jsonl",
            f"--output={folder}/out.jsonl",
        ]
        times.append(min(command("predict", *flags).seconds for _ in range(3)))
    return len(lines) / (times[1] - times[0])


def export_both(folder):
    """Exports the run, and the textbook model behind the same tokeniser and signature."""
    load_tensorflow()
    from benchmarks.peers.textbook_keras import textbook_model
    from benchmarks.plain import run_on
    from dstc5_slu import Tagger, serving

    tagger = Tagger.load(folder / "run")
    serving.export_saved_model(tagger, folder / "ours")
    network = tagger.network
    run_on(network, textbook_model(network.word_count, len(network.labels)), least=4)
    # The textbook's padding changes its scores, so the exporter's own check would refuse it.
    serving.archive_of(tagger).write_out(str(folder / "textbook" / "1"), verbose=False)


def served(data, version):
    """Returns rows a second in requests of 256, and the median and 99th percentile for one row."""
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    model = importlib.import_module("cpp_loader").Model(version)
    rows = [row for each in read_corpus(data).test for row in request_rows(each, 3)]
    np.random.default_rng(0).shuffle(rows)  # as from many clients: no history is shared

    def times(batch, count):
        starts = range(0, min(batch * count, len(rows) - batch + 1), batch)
        columns = (
            {name: [row[name] for row in rows[at : at + batch]] for name in rows[0]}
            for at in starts
        )
        calls = list(map(model.prepare, columns))
        for call in calls[:20]:
            call()
        return list(map(seconds, calls))

    return 256 / np.mean(times(256, 60)), *np.percentile(times(1, 3000), [50, 99]) * 1000


def compare(work, ours, name, theirs, unit="/s"):
    ratio, style = (ours / theirs, ",.0f") if unit == "/s" else (theirs / ours, ".2f")
    print_row(work, f"{ours:{style}}{unit}", name, f"{theirs:{style}}{unit}", f"{ratio:.1f}x")


def main(data, training_only, folder):
    print_header("Work", "dstc5_slu", "Peer", "Peer's", "Ratio")
    ours = isolated(our_training, data, folder)
    for name in ("textbook Keras", "PyTorch"):
        compare("Training epoch", ours, name, isolated(textbook_training, name, data))
    if training_only:
        return
    ours = isolated(our_tagging, data, folder)
    rates = {name: isolated(textbook_tagging, name, data) for name in TEXTBOOKS}
    rates["tuned SVM"] = isolated(linear_tagging, "TunedSvm", data)
    rates["fastText"] = isolated(linear_tagging, "FastText", data)
    for name, rate in rates.items():
        compare("`tag_many`", ours, name, rate)
    compare("`predict`", our_predict(data, folder), "textbook Keras", rates["textbook Keras"])
    isolated(export_both, folder)
    both = (isolated(served, data, folder / name / "1") for name in ("ours", "textbook"))
    works = {"256 rows": "/s", "one row, median": " ms", "one row, 99th percentile": " ms"}
    for (work, unit), ours, theirs in zip(works.items(), *both, strict=True):
        compare(f"Export, {work}", ours, "textbook export", theirs, unit)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--training_only", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        main(**vars(parser.parse_args()), folder=Path(scratch))
