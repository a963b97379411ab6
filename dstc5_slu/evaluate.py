"""Scores a run with the official DSTC5 measure, overall and for each label.

python -m dstc5_slu.evaluate --run_dir=runs/calls --output=scores.json
python -m dstc5_slu.evaluate --run_dir=runs/calls --report=report.html
"""

import json
from pathlib import Path

from absl import flags

from dstc5_slu import cli, files, terminal
from dstc5_slu.corpora import check_speaker, read_split
from dstc5_slu.errors import InputError
from dstc5_slu.metrics import Scores
from dstc5_slu.runs import Run, own_split, read_run
from dstc5_slu.runtime import load_tensorflow

FLAGS = flags.FLAGS
flags.DEFINE_string("run_dir", None, "The run directory that train wrote.", required=True)
flags.DEFINE_string("split", None, "train, dev, test or a .flist file. Without it, test or dev.")
flags.DEFINE_string("output", None, "A JSON file for the scores.")
flags.DEFINE_string("report", None, "An HTML file for the scores, charts and errors in context.")
cli.define_data_flags("Without it, the run's own data.")


def main() -> None:
    run = read_run(FLAGS.run_dir)
    options = cli.read_options(run.data.options)
    inputs = [FLAGS.data, run.data.path, FLAGS.run_dir]
    outputs = _checked_outputs(inputs)
    if FLAGS.data is None:
        dialogues = own_split(run, FLAGS.split, options)
    else:
        dialogues = read_split(FLAGS.data, FLAGS.split, options)
    check_speaker(dialogues, run.config.speaker)
    load_tensorflow()
    from dstc5_slu.report import evaluation, page
    from dstc5_slu.tagger import Tagger

    tagger = Tagger.load(FLAGS.run_dir)
    scores = tagger.evaluate(dialogues)
    if FLAGS.output is not None:
        with files.atomic_file(FLAGS.output, inputs) as file:
            print(json.dumps(scores.to_json(), indent=2, ensure_ascii=False), file=file)
    if FLAGS.report is not None:
        names = Path(FLAGS.run_dir).resolve().name, _data_name(run)
        with files.atomic_file(FLAGS.report, inputs) as file:
            file.write(page.render(evaluation.examine(tagger, dialogues, scores, *names)))
    if not any(map(files.is_stream, outputs)):
        print(_summary(scores))


def _checked_outputs(inputs: files.Inputs) -> list[str]:
    outputs = [path for path in (FLAGS.output, FLAGS.report) if path is not None]
    for path in outputs:
        files.check_writable(path, inputs)
    if len({Path(path).expanduser().resolve() for path in outputs}) < len(outputs):
        raise InputError(f"{FLAGS.report}: is both --output and --report. Give each its own file.")
    return outputs


def _data_name(run: Run) -> str:
    path = FLAGS.data or run.data.path
    name = Path(path).resolve().name if path else "the bundled sample"
    split = FLAGS.split
    if FLAGS.data is None and split is None:
        split = run.data.scored_split
    return f"{name}, split {split}" if split else name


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
