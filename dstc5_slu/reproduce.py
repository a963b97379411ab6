"""Runs the whole study, and writes it up as HTML, Markdown, LaTeX and JSON.

python -m dstc5_slu.reproduce --data=dstc5 --vectors=word2vec.bin,glove.txt --output_dir=study
python -m dstc5_slu.reproduce --seeds=1 --histories=1,3 --systems=cnn_best,cnn_lstm_best

The same command goes on after an interruption, and trains only what is missing.
"""

from pathlib import Path

from absl import flags

from dstc5_slu import cli, terminal
from dstc5_slu.config import Config
from dstc5_slu.config_flags import define_config_flags, read_config
from dstc5_slu.corpora import read_corpus
from dstc5_slu.errors import InputError
from dstc5_slu.reproduction.cache import Cache
from dstc5_slu.reproduction.plan import HISTORIES, POOLED, SEEDS, Plan, make_plan
from dstc5_slu.reproduction.results import gather
from dstc5_slu.reproduction.schedule import train_missing
from dstc5_slu.reproduction.systems import SYSTEMS
from dstc5_slu.runtime import load_tensorflow
from dstc5_slu.writeup.corpus_section import corpus_section
from dstc5_slu.writeup.document import Section
from dstc5_slu.writeup.folder import PAGE, check_output_dir, write_study
from dstc5_slu.writeup.sections import claims_section, results_section

FLAGS = flags.FLAGS
flags.DEFINE_string("output_dir", "runs/study", "Where the write-up and each network's results go.")
flags.DEFINE_list(
    "speakers",
    [],
    f'A model for each of these; "{POOLED}" is one for everyone. Without it, tourist and guide '
    f"where the data has them, else {POOLED}.",
)
flags.DEFINE_list("systems", [], f"Some of: {', '.join(SYSTEMS)}. Without it, all that apply.")
flags.DEFINE_integer("seeds", SEEDS, "How many seeds, counting up from --seed.")
flags.DEFINE_list("histories", ",".join(map(str, HISTORIES)), "The CNN-LSTM's lengths to try.")
flags.DEFINE_list(
    "vectors", [], "word2vec or GloVe files. The first serves the tables; all are compared."
)
SETTINGS = define_config_flags(
    leave_out=("speaker", "model", "decision", "history", "vectors", "encoder")
)
cli.define_data_flags()


def main() -> None:
    if not FLAGS.output_dir:
        raise InputError("--output_dir has no value. Name the study's folder.")
    output_dir = Path(FLAGS.output_dir).expanduser()
    check_output_dir(output_dir, [FLAGS.data, *filter(None, FLAGS.vectors)])
    base, histories = read_config(SETTINGS), _histories()
    corpus = read_corpus(FLAGS.data, cli.read_options())
    plan = make_plan(
        corpus, base, FLAGS.speakers, FLAGS.systems, FLAGS.seeds, histories, FLAGS.vectors
    )
    _show(corpus_section(plan))  # first, so that a wrong copy shows before hours of training
    cache = Cache(output_dir, plan)
    train_missing(plan, cache, lambda config: _train(plan, cache, config), _say)
    speakers = [gather(plan, cache, speaker) for speaker in plan.systems]
    write_study(output_dir, plan, speakers)
    print()
    _show(results_section(plan, speakers))
    _show(claims_section(speakers))
    _say(f"Wrote {output_dir / PAGE}")


def _histories() -> list[int]:
    lengths = [int(each) for each in FLAGS.histories if each.isdecimal() and len(each) < 10]
    if not lengths or len(lengths) < len(FLAGS.histories):
        raise InputError(f"--histories={','.join(FLAGS.histories)} is not allowed. Write 1,2,3.")
    return lengths


def _train(plan: Plan, cache: Cache, config: Config) -> None:
    load_tensorflow()  # not before: a finished study is written up again without it
    from dstc5_slu.reproduction.trial import run_trial

    run_trial(plan, cache, config, lambda message: _say(f"    {message}"))


def _show(section: Section) -> None:
    for warning in section.warnings:
        _say(f"Note: {warning}")
    for table in section.tables:
        if table.caption:
            _say(table.caption)
        rows = ([" ".join(cell.lines) for cell in row] for row in table.cells)
        print(terminal.table([table.header, *rows]), end="\n\n", flush=True)


def _say(message: str) -> None:
    print(terminal.printable(message), flush=True)


if __name__ == "__main__":
    cli.run(main)
