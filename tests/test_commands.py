import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from toys import TINY, write_toy_corpus

ROOT = Path(__file__).parents[1]
SMALL = [f"--{name}={value}" for name, value in TINY.items()]
COMMANDS = ["train", "evaluate", "predict", "export", "query", "reproduce", "check_data"]


def run(command, *flags, folder, options=()):
    line = [sys.executable, *options, "-m", f"dstc5_slu.{command}", *map(str, flags)]
    return subprocess.run(
        line, capture_output=True, text=True, cwd=folder, stdin=subprocess.DEVNULL
    )


def run_lightly(command, *flags, folder):
    """Returns the result without the list of imports, which must lack TensorFlow."""
    result = run(command, *flags, folder=folder, options=["-X", "importtime"])
    assert not re.search(r"\| +(tensorflow|keras|sklearn|gensim)$", result.stderr, re.MULTILINE)
    result.stderr = re.sub(r"import time:.*\n", "", result.stderr)
    return result


def test_the_default_run_says_what_the_sample_is_and_evaluate_agrees(tmp_path):
    flagfile = f"--flagfile={ROOT / 'flags/tourist_cnn_lstm_threshold.flags'}"
    trained = run("train", flagfile, "--max_epochs=2", folder=tmp_path)
    lines = trained.stdout.splitlines()
    assert (trained.returncode, trained.stderr) == (0, "")
    assert "model-written and model-labelled" in lines[0]
    (run_dir,) = (tmp_path / "runs").iterdir()
    moved = run_dir.rename(tmp_path / "moved")
    run("evaluate", f"--run_dir={moved}", "--output=scores.json", folder=tmp_path)
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert lines[-1] == "test precision {precision:.3f} recall {recall:.3f} F1 {f1:.3f}".format(
        **scores
    )
    assert scores["categories"]["f1"] >= scores["f1"] > 0


def test_a_killed_run_resumes_and_its_data_is_checked_by_hash(tmp_path):
    data = write_toy_corpus(tmp_path / "data")
    (data / "test.jsonl").unlink()
    flags = [
        "--data=data",
        "--run_dir=run",
        "--model=cnn",
        "--max_epochs=40",
        "--patience=40",
        *SMALL,
    ]
    line = [sys.executable, "-m", "dstc5_slu.train", *flags]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        next(each for each in process.stdout if each.startswith("epoch"))
        process.send_signal(signal.SIGTERM)
        process.communicate()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "run.checkpoint.npz"]
    assert "Add --resume" in run_lightly("train", *flags, folder=tmp_path).stderr

    resumed = run("train", *flags, "--resume", folder=tmp_path).stdout
    assert "Resuming after epoch" in resumed
    assert resumed.splitlines()[-1].startswith("dev precision")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "run"]

    (data / "dev.jsonl").write_text((data / "dev.jsonl").read_text().replace("zoo", "park"))
    assert "has changed" in run_lightly("evaluate", "--run_dir=run", folder=tmp_path).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_help_needs_no_tensorflow(command, tmp_path):
    result = run_lightly(command, "--help", folder=tmp_path)
    assert result.returncode == 0
    assert f"python -m dstc5_slu.{command}" in result.stdout


@pytest.mark.parametrize(
    ("command", "flag", "finding"),
    [
        ("train", "--speaker=pilot", "Choose from: tourist, guide"),
        ("train", "--data=absent.csv", "absent.csv: no such file"),
        ("train", "--vectors=absent.bin", "absent.bin: no such file"),
        ("train", "--model=gpt", "Choose from: cnn_lstm"),
        ("train", "--batch_size=0", "--batch_size=0 is not allowed"),
        ("train", "--dropout=nan", "--dropout=nan is not allowed"),
        ("train", "--history=three", "history"),
        ("train", "--filter_widths=2,x", "Write 2,3,4"),
        ("train", "--resume", "--run_dir"),
        ("evaluate", "--run_dir=.", "not a run directory"),
        ("evaluate", "--split=dev", "run_dir"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(command, flag, finding, tmp_path):
    result = run_lightly(command, flag, folder=tmp_path)
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1
    assert finding in result.stderr
    assert not list(tmp_path.iterdir())
