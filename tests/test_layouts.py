"""The public corpora as they are cloned."""

import gzip
import json

import pytest
from toys import stream_rows

from dstc5_slu.corpora import read_corpus
from dstc5_slu.corpora.mrda import labels_of
from dstc5_slu.errors import InputError


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def rows(path, split):
    return [(row.dialogue, *row.utterance[:3]) for row in stream_rows(path, split)]


def test_switchboard_quotes_are_text_and_stray_files_are_ignored(tmp_path):
    files = {
        "swda_data/val/2005.txt": 'A|"Well, he said|sd\r\n\r\nB|Uh-huh.|b\r\n',
        "swda_data/val_set.txt": "A|everything again|sd\n",
        "test.txt": "not data\n",
    }
    assert rows(save(tmp_path, files), "dev") == [
        ("2005", "A", '"Well, he said', ("sd",)),
        ("2005", "B", "Uh-huh.", ("b",)),
    ]


@pytest.mark.parametrize("content", ["A|hello\n", "A|hello|\n", "sd|hello|A\n", "A|hi|sd|x\n", ""])
def test_a_damaged_switchboard_call_is_refused(tmp_path, content):
    with pytest.raises(InputError, match=r"2005\.txt"):
        rows(save(tmp_path, {"train/2005.txt": content}), "train")


@pytest.mark.parametrize(
    ("tag", "labels"),
    [
        ("s", {"s_NONE"}),
        ("qy^d^rt", {"qy_d", "qy_rt"}),
        ("fg|s^bk:qw", {"fg_NONE", "s_bk", "qw_NONE"}),
        ("s^e.%--", {"s_e", "%_NONE"}),
        ("%-", {"%_NONE"}),
        ("s.x", {"s_NONE"}),
        ("x", set()),
        ("z", set()),
        ("", set()),
    ],
)
def test_an_mrda_tag_gives_pairs(tag, labels):
    assert set(labels_of(tag)) == labels


def test_mrda_drops_the_labellers_marks_and_unlabelled_lines(tmp_path):
    files = {f"mrda_data/metadata/{name}_split.txt": "Bed\n" for name in ("train", "val", "test")}
    files["mrda_archive/database/Bed.dadb"] = "0,1,2,3,4,z,6,me1\n0,1,2,3,4,fg|qy,6,fe2\n"
    files["mrda_archive/transcripts/Bed.trans"] = "a,one two,x\nb,so | is it ?==,x\n"
    assert rows(save(tmp_path, files), "test") == [
        ("Bed", "fe2", "so is it ?", ("fg_NONE", "qy_NONE"))
    ]
    save(tmp_path, {"mrda_archive/transcripts/Bed.trans": "a,one two,x\n"})
    with pytest.raises(InputError, match="not as many lines"):
        rows(tmp_path, "test")


def test_sgd_joins_the_acts_of_every_frame_and_leaves_the_variants_alone(tmp_path):
    frames = [{"actions": [{"act": act}, {"act": "INFORM"}]} for act in ("REQUEST", "AFFIRM")]
    turn = {"speaker": "USER", "utterance": "Yes. Where?", "frames": frames}
    content = json.dumps([{"dialogue_id": "1_00000", "turns": [turn]}])
    files = {"test/dialogues_001.json": content, "sgd_x/data/v1/test/dialogues_001.json": content}
    assert rows(save(tmp_path, {**files, "test/schema.json": "[]"}), "test") == [
        ("1_00000", "user", "Yes. Where?", ("AFFIRM", "INFORM", "REQUEST"))
    ]


@pytest.mark.parametrize("split", ["train", "dev", "test"])
@pytest.mark.parametrize(
    ("clone", "table"), [("Switchboard-Corpus", "swda"), ("MRDA-Corpus", "mrda"), ("sgd", "sgd")]
)
def test_a_clone_gives_exactly_the_rows_of_its_table(shared, layout, clone, table, split):
    with gzip.open(shared / "corpora" / table / f"{split}.jsonl.gz") as file:
        expected = json.loads(b"[" + b",".join(file) + b"]")
    expected.sort(key=lambda row: row["dialogue"])
    found = sorted(stream_rows(layout(clone), split), key=lambda row: row.dialogue)
    assert len(found) == len(expected)
    for row, wanted in zip(found, expected, strict=True):
        assert row.columns == wanted
        assert row.utterance[:3] == (
            wanted["speaker"],
            wanted["text"].strip(),
            (*wanted["labels"],),
        )


def test_the_dstc5_stand_in_is_read_in_english(layout):
    corpus = read_corpus(layout("dstc5-standin"))
    assert corpus.is_dstc5 and sum(map(len, corpus.splits.values())) == 100
    for dialogues in corpus.splits.values():
        text = "".join(utterance.text for dialogue in dialogues for utterance in dialogue)
        assert len(text.encode("ascii", "ignore")) > 0.99 * len(text)
