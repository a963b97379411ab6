"""Trains a speech-act tagger, saves it in a run directory, and scores it.

python -m dstc5_slu.train --speaker=tourist
python -m dstc5_slu.train --data=calls.csv --model=dialogue --run_dir=runs/calls
"""

import secrets
import time
from pathlib import Path

from absl import flags

from dstc5_slu import cli
from dstc5_slu.checkpoints import checkpoint_path
from dstc5_slu.config_flags import define_config_flags, read_config
from dstc5_slu.corpora import Corpus, read_corpus, read_unlabelled
from dstc5_slu.dialogues import is_target, speaker_key, utterances_of
from dstc5_slu.errors import InputError
from dstc5_slu.preflight import labels_to_learn
from dstc5_slu.runs import check_destination, read_run
from dstc5_slu.runtime import load_tensorflow
from dstc5_slu.teaching import check_teachers_labels, teach
from dstc5_slu.terminal import printable

FLAGS = flags.FLAGS
flags.DEFINE_string("run_dir", None, "Where to save the run. Without it, a new folder in runs/.")
flags.DEFINE_bool("overwrite", False, "Replace the run in --run_dir, once training succeeds.")
flags.DEFINE_bool("resume", False, "Go on from the last epoch of an interrupted --run_dir.")
flags.DEFINE_string("teacher", None, "A run that labels --unlabelled, to be learned from too.")
flags.DEFINE_string("unlabelled", None, "More dialogues, as a table or a transcript.")
SETTINGS = define_config_flags()
cli.define_data_flags()

SAMPLE_NOTICE = (
    "Data: the bundled sample, which is model-written and model-labelled, so its scores are not "
    "the study's. Give --data to use DSTC5 or your own transcripts."
)


def main() -> None:
    config, run_dir = read_config(SETTINGS), _run_dir()
    corpus = read_corpus(FLAGS.data, cli.read_options())
    labels = labels_to_learn(corpus, config)
    sizes = {
        name: sum(is_target(utterance, config.speaker) for utterance in utterances_of(split))
        for name, split in corpus.splits.items()
    }
    _say(SAMPLE_NOTICE if corpus.is_sample else f"Data: {corpus.description}.")
    counted = ", ".join(f"{size:,} {name}" for name, size in sizes.items())
    _say(f"Utterances: {counted}. Labels: {len(labels)}. Run: {run_dir}")
    if FLAGS.teacher is not None or FLAGS.unlabelled is not None:
        corpus = _taught(corpus, config.speaker)
    load_tensorflow()
    from dstc5_slu.training import fit

    tagger = fit(corpus, config, _say, checkpoint_beside=run_dir)
    tagger.save(run_dir, FLAGS.overwrite)
    checkpoint_path(run_dir).unlink(missing_ok=True)
    split = "test" if sizes.get("test") else "dev"
    _say(f"{split} {tagger.evaluate(corpus.splits[split]).overall}")


def _taught(corpus: Corpus, speaker: str | None) -> Corpus:
    if not (FLAGS.teacher and FLAGS.unlabelled):
        raise InputError("--teacher and --unlabelled go together. Give both, or neither.")
    teacher = read_run(FLAGS.teacher)
    check_teachers_labels(teacher.labels, corpus)
    tagged = teacher.config.speaker
    if tagged not in (None, speaker and speaker_key(speaker)):
        raise InputError(f'{FLAGS.teacher}: tags only "{tagged}". Give that --speaker here too.')
    unlabelled = read_unlabelled(FLAGS.unlabelled, corpus.options.for_other_data())
    load_tensorflow()
    from dstc5_slu.tagger import Tagger

    _say(f"Labelling {FLAGS.unlabelled} with {FLAGS.teacher}.")
    corpus = teach(corpus, Tagger.load(FLAGS.teacher), unlabelled)
    _say(f"Model-labelled: {len(corpus.taught):,} new dialogues of {len(unlabelled):,}.")
    return corpus


def _run_dir() -> Path:
    if FLAGS.run_dir == "" or (FLAGS.resume and not FLAGS.run_dir):
        raise InputError("--run_dir has no value. Name the run's folder.")
    fresh = f"runs/{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
    run_dir = Path(FLAGS.run_dir or fresh)
    check_destination(run_dir, FLAGS.overwrite)
    checkpoint = checkpoint_path(run_dir)
    if checkpoint.exists() and not FLAGS.resume:
        raise InputError(f"{checkpoint}: holds interrupted training. Add --resume, or delete it.")
    if FLAGS.resume and not checkpoint.exists():
        cli.note(f"{checkpoint} is not there, so training starts at the first epoch.")
    return run_dir


def _say(message: str) -> None:
    print(printable(message), flush=True)


if __name__ == "__main__":
    cli.run(main)
