"""Asks a tagger for what the report shows beyond the scores."""

from dstc5_slu.dialogues import Dialogue, utterances_of
from dstc5_slu.metrics import Scores
from dstc5_slu.report.page import Evaluation
from dstc5_slu.report.tradeoff import counts_by_threshold
from dstc5_slu.tagger import Tagger


def examine(
    tagger: Tagger, dialogues: list[Dialogue], scores: Scores, run_name: str, data_name: str
) -> Evaluation:
    by_threshold = counts_by_threshold(
        utterances_of(dialogues), tagger.label_scores(dialogues), tagger.labels, tagger.speaker
    )
    predictions = list(tagger.tag_many(dialogues))
    return Evaluation(run_name, data_name, tagger.run, dialogues, predictions, scores, by_threshold)
