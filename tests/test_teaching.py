import dataclasses
import json

import pytest
from test_commands import SMALL, run, run_lightly
from toys import tiny, toy_corpus, write_toy_corpus

from dstc5_slu import Dialogue, InputError, Utterance, fit, teach

CORPUS = toy_corpus()
SAID = [("guide", "Shall we see the aquarium?"), ("tourist", "yes")]
NEW = Dialogue("new", [Utterance(*each, ("WRONG",)) for each in SAID])


@pytest.fixture(scope="module")
def teacher():
    return fit(CORPUS, tiny(model="dialogue"))


def test_only_new_dialogues_are_taught_and_their_own_labels_are_ignored(teacher):
    copies = [
        Dialogue("copy", [u._replace(text=u.text.upper()) for u in split[0]])
        for split in CORPUS.splits.values()
    ]
    corpus = teach(CORPUS, teacher, [*copies, NEW])
    assert [[u.labels for u in d] for d in corpus.taught] == [[("QST_CONFIRM",), ("RES_POSITIVE",)]]
    assert corpus.splits == CORPUS.splits
    with pytest.raises(InputError, match="already holds every"):
        teach(CORPUS, teacher, copies)


def test_a_teacher_of_other_labels_is_refused(teacher):
    thanks = [Dialogue("a", [Utterance("guide", "thanks", ("FOL_THANK",))])]
    with pytest.raises(InputError, match='the label "FOL_ACK"'):
        teach(dataclasses.replace(CORPUS, train=thanks), teacher, [NEW])


def test_teaching_that_misses_the_students_speaker_is_refused(teacher):
    corpus = teach(CORPUS, teacher, [Dialogue("alone", NEW.utterances[:1])])
    with pytest.raises(InputError, match="no utterance of tourist"):
        fit(corpus, tiny(speaker="tourist"))


def test_the_command_refuses_foreign_labels_before_tensorflow_loads(teacher, tmp_path):
    teacher.save(tmp_path / "teacher")
    rows = "".join(f"{number},guide,hello {number},GREET\n" for number in range(30))
    (tmp_path / "other.csv").write_text("dialogue,speaker,text,labels\n" + rows)
    flags = ["--data=other.csv", "--teacher=teacher", "--unlabelled=other.csv"]
    assert 'the label "FOL_ACK"' in run_lightly("train", *flags, folder=tmp_path).stderr


def test_the_command_learns_from_a_plain_transcript(teacher, tmp_path):
    write_toy_corpus(tmp_path / "data")
    teacher.save(tmp_path / "teacher")
    (tmp_path / "more.txt").write_text("".join(f"{who}: {text}\n" for who, text in SAID))
    flags = ["--data=data", "--run_dir=run", "--model=cnn", "--max_epochs=1", "--teacher=teacher"]
    assert "go together" in run_lightly("train", *flags, folder=tmp_path).stderr
    result = run("train", *flags, *SMALL, "--unlabelled=more.txt", folder=tmp_path)
    assert "Model-labelled: 1 new dialogues of 1." in result.stdout
    assert "aquarium" in json.loads((tmp_path / "run/vocabulary.json").read_text())["words"]
    assert run("evaluate", "--run_dir=run", "--split=train", folder=tmp_path).returncode == 0
