"""The DSTC5 layout, with the real corpus's oddities, and the submission that is made from it."""

import io
import json
import shutil

import pytest
from toys import stream_rows

from dstc5_slu.corpora import ReadOptions, open_source, read_corpus, read_split
from dstc5_slu.dialogues import Prediction, Utterance
from dstc5_slu.errors import InputError
from dstc5_slu.outputs import choose_writer

# speaker, transcript, translations, acts
ENGLISH = [("Guide", "%uh hello %um", ["你好"], [("FOL", ["OPENING"])])]
CHINESE = [
    ("Tourist", " 多少钱？", ["how much?", "what price?"], [(" qst", ["HOW_MUCH ", "WHAT"])]),
    ("Guide", "%嗯", [], [("", [""]), ("FOL", [])]),
    ("Tourist", "好 好", ["ok ok"], [("FOL", ["ACK"]), ("FOL", ["ACK"])]),
]


def save_dialogue(folder, language, utterances):
    """Only the log is in spoken order: the files are joined on `utter_index`."""
    log, labels, translations = [], [], []
    for index, (speaker, transcript, hypotheses, acts) in enumerate(utterances):
        key = {"utter_index": 10 + index}
        log.append({**key, "speaker": speaker, "transcript": transcript, "segment_info": {}})
        labels.insert(0, {**key, "speech_act": [{"act": a, "attributes": b} for a, b in acts]})
        translations.insert(0, {**key, "translated": [{"hyp": hyp} for hyp in hypotheses]})
    folder.mkdir(parents=True)
    for name, content in {
        "log": {"session_id": int(folder.name), "lang": language, "utterances": log},
        "label": {"utterances": labels},
        "translations": {"lang_src": language, "utterances": translations},
    }.items():
        (folder / f"{name}.json").write_text(json.dumps(content))


@pytest.fixture
def checkout(tmp_path):
    for name in ("001", "002"):
        save_dialogue(tmp_path / "data" / name, "en", ENGLISH)
    for name in ("055", "057"):
        save_dialogue(tmp_path / "data" / name, "cn", CHINESE)
    config = tmp_path / "scripts" / "config"
    config.mkdir(parents=True)
    (config / "dstc5_train.flist").write_text("001\n002\n")
    (config / "dstc5_dev.flist").write_text("055\n")
    (config / "dstc5_slu.flist").write_text("057\r\n001\r\n\r\n")
    return tmp_path


def test_english_is_read_as_spoken_with_its_fillers(checkout):
    assert read_corpus(checkout).train[0].utterances == [
        Utterance("Guide", "%uh hello %um", ("FOL_OPENING",))
    ]


def test_chinese_is_read_as_its_top_translation_and_acts_as_the_scorer_has_them(checkout):
    assert read_corpus(checkout).dev[0].utterances == [
        Utterance("Tourist", "how much?", ("QST_HOW_MUCH", "QST_WHAT")),
        Utterance("Guide", "", ("NONE_NONE",), bare_categories=("FOL",)),
        Utterance("Tourist", "ok ok", ("FOL_ACK",)),
    ]


def test_translations_can_be_switched_off(checkout):
    (checkout / "data/055/translations.json").unlink()
    [dialogue] = read_split(checkout, "dev", ReadOptions(use_translation=False))
    assert [utterance.text for utterance in dialogue] == ["多少钱？", "%嗯", "好 好"]


def test_the_data_folder_finds_the_lists_beside_it(checkout):
    assert read_corpus(checkout / "data").splits == read_corpus(checkout).splits


def test_without_lists_the_official_splits_hold(tmp_path):
    for name in ("055", "056", "099"):
        save_dialogue(tmp_path / name, "cn", CHINESE)
    assert [dialogue.name for dialogue in read_split(tmp_path, "dstc5_dev")] == ["055", "056"]
    shutil.rmtree(tmp_path / "056")
    with pytest.raises(InputError, match="056: this dialogue of the split is missing"):
        read_split(tmp_path, "dev")


def test_tagging_needs_no_speech_acts(checkout):
    (checkout / "data/057/label.json").unlink()
    (checkout / "data/001/label.json").write_text('{"utterances": [{"utter_index": 10}]}')
    assert [row.utterance.labels for row in stream_rows(checkout)] == [None] * 4


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("data/001/log.json", "{", "log.json, line 1: not valid JSON"),
        ("data/001/log.json", '{"session_id": 1}', "log.json: .*utterances"),
        ("data/001/label.json", '{"utterances": []}', "label.json: no utter_index 10"),
        ("data/055/translations.json", None, "missing.*--nouse_translation"),
        ("scripts/config/dstc5_train.flist", "001\n001\n", "listed twice"),
        ("scripts/config/dstc5_train.flist", "", "train split is empty"),
    ],
)
def test_a_damaged_copy_is_refused(checkout, file, content, message):
    (checkout / file).unlink()
    if content is not None:
        (checkout / file).write_text(content)
    with pytest.raises(InputError, match=message):
        read_corpus(checkout)


def submit(path, split=None, speaker="Tourist", labels=("QST_HOW_MUCH", "FOL_ACK", "QST_WHAT")):
    source, file = open_source(path, split), io.StringIO()
    write = choose_writer("dstc5", source, split, speaker, labels)
    prediction = Prediction(list(labels), [0.3] * len(labels), 0.1)
    write(file, ((row, prediction) for row in source.rows(split)))
    return json.loads(file.getvalue())


def test_a_submission_lists_every_session_and_the_roles_original_words(checkout):
    submission = submit(checkout)
    wall_time = submission.pop("wall_time")
    assert type(wall_time) is float and wall_time > 0
    acts = [
        {"act": "QST", "attributes": ["HOW_MUCH", "WHAT"]},
        {"act": "FOL", "attributes": ["ACK"]},
    ]
    utterances = [
        {"utter_index": 10, "speech_act": acts, "semantic_tagged": " 多少钱？"},
        {"utter_index": 12, "speech_act": acts, "semantic_tagged": "好 好"},
    ]
    assert submission == {
        "dataset": "dstc5_slu",
        "task_type": "SLU",
        "role_type": "TOURIST",
        "sessions": [
            {"session_id": 57, "utterances": utterances},
            {"session_id": 1, "utterances": []},
        ],
    }


def test_a_submission_is_named_after_its_list(checkout):
    (checkout / "mine.flist").write_text("002\n")
    assert submit(checkout, "dev")["dataset"] == "dstc5_dev"
    assert submit(checkout, str(checkout / "mine.flist"))["dataset"] == "mine"


def test_a_submission_that_the_checker_would_refuse_is_not_begun(checkout):
    with pytest.raises(InputError, match="for one role"):
        submit(checkout, speaker=None)
    with pytest.raises(InputError, match='"s_bk" is not in the DSTC5 ontology'):
        submit(checkout, labels=["FOL_ACK", "s_bk"])
    with pytest.raises(InputError, match="Give --data the DSTC5 folder"):
        submit(checkout / "data/001/log.json")
