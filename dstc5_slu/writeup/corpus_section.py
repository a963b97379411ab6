"""The corpus statistics, beside the published counts where the data is laid out as DSTC5."""

from dstc5_slu import checks
from dstc5_slu.reproduction import published
from dstc5_slu.reproduction.plan import POOLED, Plan
from dstc5_slu.writeup.document import Cell, Section, Table

_OURS = ["Split", "Speaker", "Dialogues", "Utterances", "Labels seen", "Labels an utterance"]
_THEIRS = ["Split", "Speaker", "Counted by", "Utterances", "Gold labels", *_OURS[-2:]]


def corpus_section(plan: Plan) -> Section:
    rows: list[list[str | Cell]] = []
    for speaker in plan.systems:
        for split, dialogues in plan.corpus.splits.items():
            found = checks.statistics(dialogues, speaker)
            counts = _counts(found.dialogues, found.utterances, found.labels)
            rows.append([split, speaker or POOLED, *counts, f"{found.labels_per_utterance:.2f}"])
    tables = [Table("", _OURS, rows, text_columns=2)]
    if plan.corpus.is_dstc5:
        tables.append(_beside_published(plan))
    text = "Labelled utterances, as the models read them."
    return Section("Corpus", text, tables, corpus_warnings(plan))


def corpus_warnings(plan: Plan) -> list[str]:
    """Returns what a reader must know before trusting the scores, or waiting for them."""
    corpus, warnings = plan.corpus, []
    if corpus.is_sample:
        warnings.append(
            "The bundled sample is model-written and model-labelled, so its scores are not the "
            "study's. Give --data to use DSTC5 or your own transcripts."
        )
    if not corpus.test:
        warnings.append(
            "There is no test split. The scores are on dev, which also chose the epoch and the "
            "history length, so they are too high."
        )
    for speaker, (utterances, labels) in published.CHALLENGE_COUNTS.items():
        if corpus.is_dstc5 and not published.is_challenge_test(corpus, speaker):
            warnings.append(
                f"This is not the challenge's test set, which has {utterances:,} {speaker} "
                f"utterances with {labels:,} gold labels. Check your copy of the corpus."
            )
    return warnings


def _beside_published(plan: Plan) -> Table:
    rows: list[list[str | Cell]] = []
    for (split, speaker), (utterances, seen, each) in published.STUDY_COUNTS.items():
        found = checks.statistics(plan.corpus.splits.get(split, []), speaker)
        gold = round(found.utterances * found.labels_per_utterance)
        ours = [*_counts(found.utterances, gold, found.labels), f"{found.labels_per_utterance:.2f}"]
        rows.append([split, speaker, *(Cell([text], True) for text in ["this copy", *ours])])
        if split == "test":
            scored, gold = published.CHALLENGE_COUNTS[speaker]
            rows.append(
                ["", "", "the challenge", *_counts(scored, gold), "", f"{gold / scored:.2f}"]
            )
        rows.append(["", "", "the study", f"{utterances:,}", "", str(seen), f"{each:.2f}"])
    note = (
        "A true copy has the challenge's counts. The study leaves out 8 tourist and 7 guide test "
        "utterances, and counts labels an utterance in another way."
    )
    return Table("Beside the published counts", _THEIRS, rows, text_columns=3, note=note)


def _counts(*counts: int) -> list[str]:
    return [f"{count:,}" for count in counts]
