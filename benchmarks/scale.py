"""Times each command on large and awkward inputs, with its peak memory.

python -m benchmarks.scale --large=CORPUS --chinese=CORPUS [--parts predict training ...]

`--parts vectors` runs only when asked: it needs Python 3.13 and 4 GB of temporary disk space.
"""

import argparse
import csv
import itertools
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import (
    best_seconds,
    command,
    isolated,
    print_header,
    print_row,
    python,
    seconds,
)
from dstc5_slu import read_corpus
from dstc5_slu.dialogues import utterances_of
from dstc5_slu.runtime import load_tensorflow

MODELS = ("cnn_lstm", "dialogue")
COLUMNS = ("dialogue", "speaker", "text", "labels")
LOADER = Path(__file__).parents[1] / "tests"


def show(work, cost):
    print_row(work, f"{cost.seconds:.1f} s", f"{cost.gigabytes:.2f} GB")


def rows_of(dialogues, count):
    """Yields this many rows, going round the dialogues under new names."""
    rows = (
        (f"{copy} {each.name}", u.speaker, u.text, "|".join(u.labels))
        for copy in itertools.count()
        for each in dialogues
        for u in each
    )
    return itertools.islice(rows, count)


def write(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows(itertools.chain([COLUMNS], rows))
        else:
            file.writelines(json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n" for row in rows)
    return path


def train(folder, name, data, *flags):
    return command("train", f"--data={data}", f"--run_dir={folder / name}", "--overwrite", *flags)


def trained(folder, model, data):
    """Returns the flag that names a one-epoch run."""
    name = f"{model}-{Path(data).name}"
    if not (folder / name).exists():
        cost = train(folder, name, data, f"--model={model}", "--max_epochs=1")
        show(f"`train` {model} on {Path(data).name}, one epoch", cost)
    return f"--run_dir={folder / name}"


def predict(folder, large, chinese):
    run, dialogues = trained(folder, "cnn_lstm", large), read_corpus(large).train

    def tag(work, rows, suffix=".jsonl", tries=1):
        source, output = write(folder / f"in{suffix}", rows), folder / f"out{suffix}"
        flags = run, f"--data={source}", f"--output={output}"
        show(f"`predict`, {work}", min(command("predict", *flags) for _ in range(tries)))

    show("`import tensorflow`", min(python("-c", "import tensorflow") for _ in range(5)))
    tag("10 rows", rows_of(dialogues, 10), tries=5)
    tag("one dialogue of 200,000 rows", (("one", *row[1:]) for row in rows_of(dialogues, 200_000)))
    rows = list(rows_of(dialogues, 200_000))
    rows[1000] = (*rows[1000][:2], "so long " * 1_000_000, "")
    tag("200,000 rows, one of them 8 MB", rows)
    for count, suffix in itertools.product((200_000, 2_000_000), (".csv", ".jsonl")):
        tag(f"{count:,} rows of {suffix}", rows_of(dialogues, count), suffix)


def training(folder, large, chinese):
    for model in MODELS:
        trained(folder, model, large)
    dialogues = read_corpus(large).train
    # A step's cost does not depend on the corpus, so a tiny network shows how all else grows.
    tiny = "--embedding_size=8", "--filters=8", "--units=8", "--batch_size=512", "--max_epochs=1"
    for times in (1, 10):
        source = write(
            folder / "copies.jsonl", rows_of(dialogues, times * sum(map(len, dialogues)))
        )
        show(f"`train` a tiny cnn_lstm on {times}x that", train(folder, "tiny", source, *tiny))


def vectors(folder, large, chinese):
    random, path = np.random.default_rng(0), folder / "vectors.bin"
    common = sorted({w for u in utterances_of(read_corpus(large).dev) for w in u.text.split()})
    words = itertools.chain(common, map("Word{}".format, range(3_000_000 - len(common))))
    values = itertools.cycle([row.tobytes() for row in random.standard_normal((999, 300), "f")])
    with path.open("wb") as file:
        file.write(b"3000000 300\n")
        file.writelines(word.encode() + b" " + next(values) for word in words)
    quick = "--model=cnn", "--max_epochs=1", "--overwrite", f"--run_dir={folder}/sample"
    show("`train` cnn on the sample, one epoch", command("train", *quick))
    show("The same with 3.6 GB of vectors", command("train", *quick, f"--vectors={path}"))
    path.unlink()


def export(folder, large, chinese):
    texts = (
        " ".join(f"w{number}" for number in range(at, at + 10)) for at in range(0, 125_000, 10)
    )
    rows = ((n // 10, "AB"[n % 2], text, "xyz"[n % 3]) for n, text in enumerate(texts))
    run = trained(folder, "cnn_lstm", write(folder / "100000-words.jsonl", rows))
    show("`export` of that run", command("export", run, f"--export_dir={folder}/export"))
    megabytes = sum(path.stat().st_size for path in (folder / "export").rglob("*")) / 1e6
    serve = (
        f"import sys; sys.path.append({str(LOADER)!r}); import cpp_loader;"
        f"model = cpp_loader.Model({str(folder / 'export' / '1')!r});"
        "model.prepare(dict.fromkeys(['text', 'speaker', 'history'], ['w1 w99999'] * 256))()"
    )
    show(f"Loading that export ({megabytes:.0f} MB) and one request", python("-c", serve))


def interfaces(folder, large, chinese):
    show(f"`check_data` on {Path(large).name}", command("check_data", f"--data={large}"))
    for data, model in itertools.product((large, chinese), MODELS):
        run, name = trained(folder, model, data), f"{model} on {Path(data).name}"
        show(f"`evaluate` {name}", command("evaluate", run))
        for work, figure in isolated(api_rates, run.partition("=")[2], data).items():
            print_row(f"{work}, {name}", figure, "")


def api_rates(run_dir, data):
    load_tensorflow()
    from dstc5_slu import Tagger

    tagger, test = Tagger.load(run_dir), read_corpus(data).test
    said, live = utterances_of(test), tagger.conversation()
    long = [(u.speaker, " ".join(v.text for v in said[at : at + 20])) for at, u in enumerate(said)]
    tagger.tag(said)
    waits = [seconds(lambda u=u: live.tag(u.speaker, u.text)) for u in said[:1000]]
    return {
        "`tag_many`": f"{len(said) / best_seconds(lambda: list(tagger.tag_many(test))):,.0f}/s",
        "`tag`, texts 20x as long": f"{len(long) / best_seconds(lambda: tagger.tag(long)):,.0f}/s",
        "`conversation().tag`, median": f"{np.median(waits) * 1000:.2f} ms",
    }


if __name__ == "__main__":
    usual = {part.__name__: part for part in (training, export, interfaces, predict)}
    parts = usual | {"vectors": vectors}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", required=True)
    parser.add_argument("--chinese", required=True)
    parser.add_argument("--parts", nargs="+", choices=parts, default=usual)
    arguments = parser.parse_args()
    print_header("Work", "Time", "Peak memory")
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            parts[part](Path(scratch), arguments.large, arguments.chinese)
