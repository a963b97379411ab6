import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from toys import tiny, toy_corpus

from dstc5_slu import InputError, Tagger, fit

SAVED = Path(__file__).with_name("saved_runs")


@pytest.fixture(scope="module")
def tagger():
    return fit(toy_corpus(), tiny(model="cnn", max_epochs=1))


@pytest.fixture
def run_dir(tagger, tmp_path):
    tagger.save(tmp_path / "run")
    return tmp_path / "run"


@pytest.mark.parametrize(
    "saved", sorted(SAVED.glob("format_*/*/run.json")), ids=lambda p: p.parent.name
)
def test_a_run_of_a_released_format_gives_the_answers_that_it_gave(saved):
    if saved.parent.name == "encoder":
        pytest.importorskip("keras_hub")
    answers = json.loads((saved.parents[1] / "answers.json").read_bytes())
    predictions = Tagger.load(saved.parent).tag(answers["utterances"])
    expected = answers["models"][saved.parent.name]
    for prediction, (labels, scores) in zip(predictions, expected, strict=True):
        given = dict(zip(prediction.labels, prediction.scores, strict=True))
        assert given == pytest.approx(dict(zip(labels, scores, strict=True)), abs=1e-4)


def test_a_run_holds_no_transcript(run_dir):
    assert not any(b"opens early" in file.read_bytes() for file in run_dir.iterdir())


def test_only_a_run_is_overwritten_and_only_when_asked(tagger, run_dir):
    with pytest.raises(InputError, match="--overwrite"):
        tagger.save(run_dir)
    tagger.save(run_dir, overwrite=True)
    with pytest.raises(InputError, match="not a run directory"):
        tagger.save(run_dir.parent, overwrite=True)
    (run_dir / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"notes\.txt: is no part of the run"):
        tagger.save(run_dir, overwrite=True)


def test_a_full_disk_harms_no_earlier_run(tagger, run_dir, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    before = {file.name: file.read_bytes() for file in run_dir.iterdir()}
    monkeypatch.setattr(np, "savez", full)
    with pytest.raises(InputError, match="No space left"):
        tagger.save(run_dir, overwrite=True)
    assert {file.name: file.read_bytes() for file in run_dir.iterdir()} == before
    assert list(run_dir.parent.iterdir()) == [run_dir]


@pytest.mark.parametrize("name", ["run.json", "vocabulary.json", "weights.npz"])
def test_a_cut_file_is_reported(run_dir, name):
    (run_dir / name).write_bytes((run_dir / name).read_bytes()[:-40])
    with pytest.raises(InputError, match="is damaged"):
        Tagger.load(run_dir)


def test_a_newer_format_asks_for_an_upgrade(run_dir):
    (run_dir / "run.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        Tagger.load(run_dir)


def test_pickled_weights_are_refused_unrun(run_dir, tmp_path):
    class Payload:
        def __reduce__(self):
            return shutil.copy, (run_dir / "run.json", tmp_path / "proof")

    np.savez(run_dir / "weights.npz", **{"embedding/0": np.array(Payload(), object)})
    with pytest.raises(InputError, match="is damaged"):
        Tagger.load(run_dir)
    assert not (tmp_path / "proof").exists()


@pytest.mark.parametrize("dialogue", [["hi", "yo"], [("guide", None)], ("guide", "hello")])
def test_anything_but_pairs_of_strings_is_explained(tagger, dialogue):
    with pytest.raises(InputError, match=r"utterance 1.*\(speaker, text\)"):
        tagger.tag(dialogue)


def test_empty_dialogues_keep_their_place(tagger):
    tagged = tagger.tag_many([[], [("guide", "\ud800")], []])
    assert list(map(len, tagged)) == [0, 1, 0]
