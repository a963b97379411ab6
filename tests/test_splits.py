"""Which dialogues end up in train, dev and test."""

import pytest
from toys import stream_rows

from dstc5_slu.corpora import check_speaker, fingerprint, read_corpus, read_split
from dstc5_slu.errors import InputError


def save(path, dialogues, label="ask"):
    rows = "".join(f"{name},Guide,hello {name},{label}\n" for name in dialogues)
    path.write_text("dialogue,speaker,text,labels\n" + rows)
    return path


def names(dialogues):
    return [dialogue.name for dialogue in dialogues]


def test_a_lone_table_is_cut_by_whole_dialogues_whatever_their_order(tmp_path):
    corpus = read_corpus(save(tmp_path / "a.csv", [*range(30), *range(30)]))
    assert [len(split) for split in corpus.splits.values()] == [24, 3, 3]
    assert len({*names(corpus.train), *names(corpus.dev), *names(corpus.test)}) == 30
    assert read_corpus(save(tmp_path / "b.csv", [*range(30)][::-1] * 2)).test == corpus.test


def test_scoring_takes_a_lone_table_whole_or_repeats_the_cut(tmp_path):
    path = save(tmp_path / "a.csv", range(30))
    assert len(read_split(path)) == 30
    assert read_split(path, "test") == read_corpus(path).test


def test_one_long_conversation_has_its_end_held_out(tmp_path):
    corpus = read_corpus(save(tmp_path / "a.csv", ["x"] * 20))
    assert [names(split) for split in corpus.splits.values()] == [
        ["x (1-16)"],
        ["x (17-18)"],
        ["x (19-20)"],
    ]


def test_a_missing_dev_is_cut_from_train_and_test_is_optional(tmp_path):
    save(tmp_path / "Train.CSV", range(20))
    corpus = read_corpus(tmp_path)
    assert (len(corpus.train), len(corpus.dev), corpus.test) == (18, 2, [])
    assert read_split(tmp_path) == corpus.dev


def test_a_folders_splits_are_taken_as_they_are(tmp_path):
    for name in ("train", "validation", "test"):
        save(tmp_path / f"{name}.csv", [name])
    splits = read_corpus(tmp_path).splits
    assert [names(split) for split in splits.values()] == [["train"], ["validation"], ["test"]]
    assert [row.dialogue for row in stream_rows(tmp_path)] == ["test"]
    assert [row.dialogue for row in stream_rows(tmp_path, "dev")] == ["validation"]


def test_an_unlabelled_test_split_is_left_out_with_a_note(tmp_path):
    save(tmp_path / "train.csv", range(20))
    save(tmp_path / "test.csv", ["new"], label="")
    corpus = read_corpus(tmp_path)
    assert corpus.test == [] and "the test split has no labels" in corpus.description


@pytest.mark.parametrize(
    ("files", "label", "message"),
    [
        ([], "ask", "no data in this folder"),
        (["test.csv"], "ask", "no train split"),
        (["train.csv", "train.tsv"], "ask", "could each be the train split"),
        (["train.csv"], "", "no labels.*--labels_column"),
        (["train.csv"], "ask", "too few labelled utterances"),
    ],
)
def test_a_folder_that_cannot_be_trained_on_is_refused(tmp_path, files, label, message):
    for name in files:
        save(tmp_path / name, ["only"], label)
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path)


def test_an_unknown_speaker_gets_the_choices(tmp_path):
    corpus = read_corpus(save(tmp_path / "a.csv", range(10)))
    check_speaker(corpus, " GUIDE")
    with pytest.raises(InputError, match=r'"tourist".*Choose from: guide\.'):
        check_speaker(corpus, "tourist")


def test_the_fingerprint_follows_the_content_and_not_the_format(tmp_path):
    other = tmp_path / "b.jsonl"
    other.write_text('{"dialogue": 1, "speaker": "Guide", "text": "hello 1", "labels": ["ask"]}')
    same, changed = save(tmp_path / "a.csv", [1]), save(tmp_path / "c.csv", [1], label="tell")
    assert fingerprint(read_split(other)) == fingerprint(read_split(same))
    assert fingerprint(read_split(other)) != fingerprint(read_split(changed))
