"""Reads data as train would, and says what it holds and what in it will hurt a model.

python -m dstc5_slu.check_data --data=calls.csv
"""

from absl import flags

from dstc5_slu import checks, cli, terminal
from dstc5_slu.corpora import Corpus, check_speaker, read_corpus

FLAGS = flags.FLAGS

flags.DEFINE_string("speaker", None, "Check for a model of this speaker. Without it, of everyone.")
cli.define_data_flags()

_MOST_SPEAKERS = 4  # beyond that they are people rather than roles, and get no rows of their own


def main() -> None:
    corpus = read_corpus(FLAGS.data, cli.read_options())
    check_speaker(corpus, FLAGS.speaker)
    print(terminal.printable(f"{FLAGS.data or corpus.path}: {corpus.description}"), end="\n\n")
    print(_statistics_table(corpus, FLAGS.speaker), end="\n\n")
    findings = checks.findings(corpus, FLAGS.speaker)
    for finding in findings:
        print(terminal.printable(f"warning: {finding}"))
    if not findings:
        print("No problems found.")


def _statistics_table(corpus: Corpus, speaker: str | None) -> str:
    speakers: list[str | None] = [speaker]
    if speaker is None and 1 < len(roles := checks.speakers(corpus)) <= _MOST_SPEAKERS:
        speakers += roles
    rows = [["split", "speaker", "dialogues", "utterances", "labels", "labels an utterance"]]
    for split, dialogues in corpus.splits.items():
        for each in speakers:
            found = checks.statistics(dialogues, each)
            counts = [f"{count:,}" for count in (found.dialogues, found.utterances, found.labels)]
            rows.append([split, each or "(all)", *counts, f"{found.labels_per_utterance:.2f}"])
    return terminal.table(rows)


if __name__ == "__main__":
    cli.run(main)
