"""A trained model labels more dialogues, for a faster one to learn from."""

import dataclasses
import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING

from dstc5_slu.corpora import Corpus
from dstc5_slu.dialogues import Dialogue, Prediction, Utterance, is_target, utterances_of
from dstc5_slu.errors import InputError

if TYPE_CHECKING:
    from dstc5_slu.tagger import Tagger


def teach(corpus: Corpus, teacher: "Tagger", unlabelled: Iterable[Dialogue]) -> Corpus:
    """Returns the corpus with these dialogues as the teacher labels them, for `fit`.

    Any that the corpus already holds is left out, so that dev and test stay unseen.
    """
    check_teachers_labels(teacher.labels, corpus)
    held = {dialogue.wording for dialogue in itertools.chain(*corpus.splits.values())}
    new = [dialogue for dialogue in unlabelled if dialogue.wording not in held]
    if not new:
        raise InputError("The corpus already holds every unlabelled dialogue. Give other ones.")
    taught = [
        Dialogue(dialogue.name, list(map(_labelled, dialogue, predictions)))
        for dialogue, predictions in zip(new, teacher.tag_many(new), strict=True)
    ]
    return dataclasses.replace(corpus, taught=taught)


def check_teachers_labels(labels: Iterable[str], corpus: Corpus) -> None:
    known = {label for each in utterances_of(corpus.train) for label in each.labels or ()}
    if foreign := sorted(set(labels) - known):
        raise InputError(
            f'The teacher has the label "{foreign[0]}", which the train split lacks. '
            "Train the teacher on the same data."
        )


def check_taught(corpus: Corpus, speaker: str | None) -> None:
    """Raises if a teacher's work would teach a model of `speaker` nothing."""
    if corpus.taught and not any(is_target(u, speaker) for u in utterances_of(corpus.taught)):
        raise InputError(
            f"The teacher labelled no utterance of {speaker or 'anyone'}. "
            "Use a teacher, and unlabelled dialogues, of that speaker."
        )


def _labelled(said: Utterance, prediction: Prediction) -> Utterance:
    labels = tuple(sorted(prediction.labels)) if prediction.tagged else None
    return Utterance(said.speaker, said.text, labels)
