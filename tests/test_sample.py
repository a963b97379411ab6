"""The bundled sample keeps the promises of its README."""

import json
import re
from collections import defaultdict

import pytest

from dstc5_slu.corpora import SAMPLE, read_corpus
from dstc5_slu.dialogues import utterances_of
from dstc5_slu.labels import split_pair

DSTC5_LABEL = re.compile(
    "(QST|RES|INI|FOL)_(ACK|CANCEL|CLOSING|COMMIT|CONFIRM|ENOUGH|EXPLAIN|HOW_MUCH|HOW_TO|INFO"
    "|NEGATIVE|OPENING|POSITIVE|PREFERENCE|RECOMMEND|THANK|WHAT|WHEN|WHERE|WHICH|WHO)"
)
CHINESE = re.compile("[\u4e00-\u9fff]")


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(None)


@pytest.fixture(scope="module")
def utterances(corpus):
    return utterances_of(corpus.train + corpus.dev + corpus.test)


def test_size_and_speakers(corpus, utterances):
    assert len(utterances) >= 1600
    assert list(corpus.splits) == ["train", "dev", "test"]
    for dialogues in corpus.splits.values():
        speakers = [u.speaker for u in utterances_of(dialogues)]
        assert set(speakers) == {"tourist", "guide"}
        assert 0.45 < speakers.count("guide") / len(speakers) < 0.55


def test_every_utterance_has_only_dstc5_labels(utterances):
    for utterance in utterances:
        assert utterance.labels, utterance
        assert all(DSTC5_LABEL.fullmatch(label) for label in utterance.labels), utterance


def test_some_utterances_have_several_labels(utterances):
    assert 0.15 <= sum(len(u.labels) > 1 for u in utterances) / len(utterances) <= 0.20


def test_only_context_decides_a_bare_yes(corpus):
    categories = defaultdict(set)
    for utterance in utterances_of(corpus.train):
        categories[utterance.text].update(split_pair(label)[0] for label in utterance.labels)
    assert categories["Yes."] == {"RES", "FOL"}


def test_the_test_split_is_chinese_and_read_in_translation(corpus, utterances):
    lines = (SAMPLE / "test.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    assert all(CHINESE.search(row["text"]) and row["translation"] for row in rows)
    assert [u.text for u in utterances_of(corpus.test)] == [row["translation"] for row in rows]
    assert not any(CHINESE.search(u.text) for u in utterances)


def test_no_dialogue_is_in_two_splits(corpus):
    dialogues = corpus.train + corpus.dev + corpus.test
    assert len({d.name for d in dialogues}) == len(dialogues)
    assert len({tuple(u.text for u in d) for d in dialogues}) == len(dialogues)


def test_the_readme_has_the_current_counts(corpus):
    readme = (SAMPLE / "README.md").read_text(encoding="utf-8")
    for name, dialogues in corpus.splits.items():
        assert (
            f"| `{name}.jsonl` | {len(dialogues)} | {len(utterances_of(dialogues)):,} |" in readme
        )
