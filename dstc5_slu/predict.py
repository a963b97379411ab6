"""Tags a table, a corpus or a plain transcript with a trained model. It needs no labels.

python -m dstc5_slu.predict --run_dir=runs/tourist --data=calls.csv --output=tagged.csv
echo "Tourist: How much is a ticket?" | python -m dstc5_slu.predict --run_dir=runs/tourist
"""

import itertools

from absl import flags

from dstc5_slu import cli, outputs
from dstc5_slu.corpora import SAMPLE, Row, Source, is_piped, open_source
from dstc5_slu.dialogues import speaker_key
from dstc5_slu.errors import InputError
from dstc5_slu.files import check_writable
from dstc5_slu.runs import read_run
from dstc5_slu.runtime import load_tensorflow

FLAGS = flags.FLAGS

flags.DEFINE_string("run_dir", None, "The run directory that train wrote.", required=True)
flags.DEFINE_string("output", None, "A .jsonl or .csv file to write. Without it, print a table.")
flags.DEFINE_enum("format", None, outputs.FORMATS, "Without it, the output's name decides.")
flags.DEFINE_string("split", None, "A folder's split, or a .flist file. Without it, test or dev.")
flags.DEFINE_string("speaker", None, "With --format=dstc5, the role. Without it, the model's.")
cli.define_data_flags(
    'Also a transcript of "Speaker: text" lines, or - for standard input. '
    "Without it, what is piped in, or else the bundled sample."
)

_FIRST_ROWS = 4096  # read before TensorFlow loads, so that most bad files are refused at once


def main() -> None:
    output_format = FLAGS.format or outputs.choose_format(FLAGS.output)
    run = read_run(FLAGS.run_dir)
    speaker = run.config.speaker
    if FLAGS.data is None:
        FLAGS.set_default("data", "-" if is_piped() and not FLAGS.split else str(SAMPLE))
    source = open_source(FLAGS.data, FLAGS.split, cli.read_options(run.data.options))
    role = _role(speaker, output_format)
    write = outputs.choose_writer(output_format, source, FLAGS.split, role, run.labels)
    inputs = [FLAGS.run_dir, FLAGS.data, *source.companions, *source.files(FLAGS.split)]
    if FLAGS.output is not None:
        check_writable(FLAGS.output, inputs)
    rows = source.rows(FLAGS.split)
    first = list(itertools.islice(rows, _FIRST_ROWS))
    _tell_assumptions(source, first, speaker)

    load_tensorflow()
    from dstc5_slu.tagger import Tagger

    tagger = Tagger.load(FLAGS.run_dir)
    with outputs.open_output(FLAGS.output, output_format) as file:
        write(file, outputs.tag_rows(itertools.chain(first, rows), tagger.tag_log, speaker))


def _role(speaker: str | None, output_format: str) -> str | None:
    """Returns whose submission is asked for: --speaker's, or else that of the model's speaker."""
    if FLAGS.speaker is None:
        return speaker
    if output_format != "dstc5":
        raise InputError("--speaker chooses a submission's role. Add --format=dstc5, or drop it.")
    if speaker is not None and speaker_key(speaker) != speaker_key(FLAGS.speaker):
        raise InputError(
            f'--speaker: {FLAGS.run_dir} tags only "{speaker}". '
            f'Use a model of "{FLAGS.speaker}", or drop the flag.'
        )
    return FLAGS.speaker


def _tell_assumptions(source: Source, first: list[Row], speaker: str | None) -> None:
    notes = list(dict.fromkeys(source.notes))
    if source.path == SAMPLE:
        notes.append("tagging the bundled sample; give --data to tag your own dialogues")
    speakers = list(dict.fromkeys(speaker_key(row.utterance.speaker) for row in first))
    if speaker is not None and speakers == [""]:
        notes.append(f'no speaker column, so every row is tagged as "{speaker}"')
    elif speaker is not None and speaker_key(speaker) not in speakers:
        notes.append(
            f'this model tags only "{speaker}", but the data has {", ".join(speakers[:5])}'
        )
    for note in notes:
        cli.note(f"note: {note}")


if __name__ == "__main__":
    cli.run(main)
