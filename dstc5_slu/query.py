"""Tags a table, a corpus or a plain transcript with a model that TF Serving serves.

python -m dstc5_slu.query --model_name=acts --data=calls.csv --output=tagged.csv
echo "Tourist: How much is a ticket?" | python -m dstc5_slu.query --model_name=acts
"""

import itertools

from absl import flags

from dstc5_slu import cli, outputs
from dstc5_slu.client import SERVER, Client
from dstc5_slu.corpora import is_piped, open_source
from dstc5_slu.errors import InputError
from dstc5_slu.files import check_writable

FLAGS = flags.FLAGS

flags.DEFINE_string("model_name", None, "The name that the server gives the model.")
flags.DEFINE_integer("model_version", None, "Without it, the newest.", lower_bound=0)
flags.DEFINE_string("server", SERVER, "TF Serving's REST address. No proxy is used.")
flags.DEFINE_float("timeout", 30, "Seconds to wait for a silent server.")
flags.DEFINE_integer("retries", 4, "Further tries when the server is busy or out of reach.")
flags.DEFINE_string("output", None, "A .jsonl or .csv file to write. Without it, print a table.")
flags.DEFINE_enum(
    "format",
    None,
    [name for name in outputs.FORMATS if name != "dstc5"],  # submissions are predict's job
    "Without it, the output's name decides.",
)
flags.DEFINE_string("split", None, "A folder's split, or a .flist file. Without it, test or dev.")
cli.define_data_flags(
    'Also a transcript of "Speaker: text" lines, or - for standard input. '
    "Without it, what is piped in."
)

_FIRST_ROWS = 4096  # read before anything is sent, so that most bad files are refused at once


def main() -> None:
    if not FLAGS.model_name:
        raise InputError("--model_name is missing. Give it the server's MODEL_NAME.")
    if FLAGS.data is None and not is_piped():
        raise InputError("--data is missing. Give it a file, or pipe a transcript in.")
    client = Client(
        FLAGS.model_name, FLAGS.server, FLAGS.model_version, FLAGS.timeout, FLAGS.retries
    )
    output_format = FLAGS.format or outputs.choose_format(FLAGS.output)
    data = "-" if FLAGS.data is None else FLAGS.data
    source = open_source(data, FLAGS.split, cli.read_options())
    if FLAGS.output is not None:
        check_writable(FLAGS.output, [data, *source.companions, *source.files(FLAGS.split)])
    rows = source.rows(FLAGS.split)
    first = list(itertools.islice(rows, _FIRST_ROWS))

    _, labels, speaker = client.info()
    only = [] if speaker is None else [f'this model tags only "{speaker}"']
    for note in dict.fromkeys([*source.notes, *only]):
        cli.note(f"note: {note}")
    write = outputs.choose_writer(output_format, source, FLAGS.split, speaker, labels)
    with outputs.open_output(FLAGS.output, output_format) as file:
        write(file, outputs.tag_rows(itertools.chain(first, rows), client.tag_log, speaker))


if __name__ == "__main__":
    cli.run(main)
