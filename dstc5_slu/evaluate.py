"""Scores a run with the official DSTC5 measure, overall and for each label.

python -m dstc5_slu.evaluate --run_dir=runs/calls --output=scores.json
"""

import json

from absl import flags

from dstc5_slu import cli, files, terminal
from dstc5_slu.corpora import check_speaker, read_split
from dstc5_slu.metrics import Scores
from dstc5_slu.runs import own_split, read_run
from dstc5_slu.runtime import load_tensorflow

FLAGS = flags.FLAGS
flags.DEFINE_string("run_dir", None, "The run directory that train wrote.", required=True)
flags.DEFINE_string("split", None, "train, dev, test or a .flist file. Without it, test or dev.")
flags.DEFINE_string("output", None, "A JSON file for the scores.")
cli.define_data_flags("Without it, the run's own data.")


def main() -> None:
    run = read_run(FLAGS.run_dir)
    options = cli.read_options(run.data.options)
    inputs = [FLAGS.data, run.data.path, FLAGS.run_dir]
    if FLAGS.output is not None:
        files.check_writable(FLAGS.output, inputs)
    if FLAGS.data is None:
        dialogues = own_split(run, FLAGS.split, options)
    else:
        dialogues = read_split(FLAGS.data, FLAGS.split, options)
    check_speaker(dialogues, run.config.speaker)
    load_tensorflow()
    from dstc5_slu.tagger import Tagger

    scores = Tagger.load(FLAGS.run_dir).evaluate(dialogues)
    if FLAGS.output is not None:
        with files.atomic_file(FLAGS.output, inputs) as file:
            print(json.dumps(scores.to_json(), indent=2, ensure_ascii=False), file=file)
    if FLAGS.output is None or not files.is_stream(FLAGS.output):
        print(_summary(scores))


def _summary(scores: Scores) -> str:
    commonest = sorted(scores.labels.items(), key=lambda item: -item[1].gold)
    rows = [
        (label, f"{c.precision:.3f}", f"{c.recall:.3f}", f"{c.f1:.3f}", c.gold, c.predicted)
        for label, c in commonest
    ]
    lines = [terminal.table([("label", "precision", "recall", "F1", "gold", "predicted"), *rows])]
    lines.append(f"\n{scores.utterances:,} utterances")
    if scores.categories:
        lines.append(f"categories {scores.categories}")
    return "\n".join([*lines, f"all {scores.overall}"])


if __name__ == "__main__":
    cli.run(main)
