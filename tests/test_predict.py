"""The predict command around a stand-in tagger, so that no test here waits for TensorFlow."""

import json
import subprocess
import sys

import pytest

from dstc5_slu import runs
from dstc5_slu.config import Config
from dstc5_slu.corpora import ReadOptions

COMMAND = """
import runpy, sys
from unittest import mock
from dstc5_slu import Prediction

class Tagger:
    @classmethod
    def load(cls, run_dir):
        print("loaded", file=sys.stderr)
        return cls()

    def tag_log(self, log):
        for _, speaker, text in log:
            yield Prediction([text.upper()], [0.5], 0.1, tagged=speaker.lower() == "tourist")

sys.modules["dstc5_slu.tagger"] = mock.Mock(Tagger=Tagger)
sys.modules["tensorflow"] = mock.Mock()
runpy.run_module("dstc5_slu.predict", run_name="__main__", alter_sys=True)
"""


@pytest.fixture
def predict(tmp_path):
    """A function that runs the command in a folder with a tourist's run and `calls.csv`."""
    (tmp_path / "run").mkdir()
    data = runs.DataRecord(None, True, ReadOptions(text_column="line"), {})
    run = runs.Run(Config(speaker="tourist").resolved(), ["FOL_ACK"], data, runs.Rule(1, True))
    runs.write_run(run, tmp_path / "run")
    for name in (runs.VOCABULARY, runs.WEIGHTS):
        (tmp_path / "run" / name).touch()
    (tmp_path / "calls.csv").write_text("dialogue,speaker,line\nx,Tourist,a\ny,Guide,b\n")

    def run_command(*flags, piped=None):
        command = [sys.executable, "-c", COMMAND, "--run_dir=run", *flags]
        stdin = {"stdin": subprocess.DEVNULL} if piped is None else {"input": piped}
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **stdin)

    return run_command


def test_rows_come_back_with_their_columns_named_as_in_training(predict, tmp_path):
    assert predict("--data=calls.csv", "--output=out.jsonl").returncode == 0
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == [
        {"dialogue": "x", "speaker": "Tourist", "line": "a", "predicted": ["A"], "scores": [0.5]},
        {"dialogue": "y", "speaker": "Guide", "line": "b", "predicted": None, "scores": None},
    ]


def test_a_piped_transcript_is_printed_as_a_table(predict):
    assert predict(piped="Guide: hello\nTourist: hi\n").stdout.splitlines() == [
        "dialogue  speaker  predicted  text",
        "       1  Guide               hello",
        "       1  Tourist  HI 0.50    hi",
    ]


def test_rows_without_speakers_are_tagged_with_a_note(predict):
    result = predict("--format=csv", piped="text\nhi\n")
    assert result.stdout == "text,predicted,scores\nhi,HI,0.500000\n"
    assert 'every row is tagged as "tourist"' in result.stderr


def test_data_without_the_models_speaker_gets_a_note(predict):
    assert 'tags only "tourist", but the data has a, b' in predict(piped="A: x\nB: y\n").stderr


def test_with_nothing_piped_the_sample_is_tagged(predict):
    result = predict()
    assert result.returncode == 0 and "bundled sample" in result.stderr


def test_a_bad_row_far_down_leaves_the_earlier_output(predict, tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier")
    result = predict("--output=out.jsonl", piped='{"text": "a"}\n' * 6000 + "{\n")
    assert result.returncode == 1 and "standard input, line 6001" in result.stderr
    assert (tmp_path / "out.jsonl").read_text() == "earlier"
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--run_dir=none"], "not a run directory"),
        (["--data=none.csv"], "no such file"),
        (["--text_column=said"], 'no column "said"'),
        (["--split=test"], "a lone table has no splits"),
        (["--format=xml"], "jsonl|csv"),
        (["--format=dstc5"], "the DSTC5 folder"),
        (["--format=dstc5", "--speaker=guide"], 'tags only "tourist"'),
        (["--output=out.xlsx"], "tells no format"),
        (["--output=calls.csv"], "is part of the input"),
        (["--data=.", "--split=calls", "--output=calls.csv"], "is part of the input"),
        (["--output=run/run.json", "--format=jsonl"], "is part of the input"),
    ],
)
def test_bad_input_gets_one_line_before_the_model_loads(predict, flags, message):
    result = predict("--data=calls.csv", *flags)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr and result.stderr.count("\n") == 1
