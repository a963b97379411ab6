"""Versions appear in order, whole or not at all. What they answer is in test_contract.py."""

import os
import re
import stat
import subprocess
import sys

import pytest
import tensorflow as tf

from dstc5_slu import Config, InputError, fit, read_corpus, serving
from dstc5_slu.corpora import SAMPLE
from dstc5_slu.versions import next_version


@pytest.fixture(scope="module")
def tagger():
    return fit(read_corpus(SAMPLE), Config(model="svm"))


def export(*flags, cwd, python=()):
    command = [sys.executable, *python, "-m", "dstc5_slu.export", *flags]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("names", "expected"),
    [([], "1"), (["9", "10"], "11"), (["007", "notes", ".8.partial", "²", "９"], "8")],
)
def test_the_next_version_is_one_past_what_the_server_would_serve(tmp_path, names, expected):
    for name in names:
        (tmp_path / name).mkdir()
    assert next_version(tmp_path) == tmp_path / expected


def test_the_command_adds_a_version_that_another_user_can_read(tagger, tmp_path):
    tagger.save(tmp_path / "run")
    (tmp_path / "acts" / "1").mkdir(parents=True)
    umask = os.umask(0o022)
    try:
        result = export("--run_dir=run", "--export_dir=acts", cwd=tmp_path)
    finally:
        os.umask(umask)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("Exported acts/2,")
    assert sorted(path.name for path in (tmp_path / "acts").iterdir()) == ["1", "2"]
    version = tmp_path / "acts" / "2"
    assert (version / "assets.extra" / "tf_serving_warmup_requests").is_file()
    assert all(path.stat().st_mode & stat.S_IROTH for path in [version, *version.rglob("*")])


def test_an_export_that_disagrees_is_never_published(tagger, tmp_path, monkeypatch):
    def wrong_answers(dialogue):
        assert not (tmp_path / "1").exists()
        return [each._replace(labels=["WRONG"]) for each in answers(dialogue)]

    answers = tagger.tag
    monkeypatch.setattr(tagger, "tag", wrong_answers)
    with pytest.raises(RuntimeError, match="WRONG"):
        serving.export_saved_model(tagger, tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_full_disk_gets_one_line_and_leaves_nothing(tagger, tmp_path, monkeypatch):
    def write(*arguments):
        raise tf.errors.ResourceExhaustedError(None, None, "No space\nleft on device")

    monkeypatch.setattr(serving, "write_warmup", write)
    with pytest.raises(InputError, match="cannot be written: No space left"):
        serving.export_saved_model(tagger, tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flags", "finding"),
    [
        (["--export_dir=acts"], "--run_dir is missing"),
        (["--run_dir=run"], "--export_dir is missing"),
        (["--run_dir=run", "--export_dir="], "--export_dir is missing"),
        (["--run_dir=nowhere", "--export_dir=acts"], "nowhere"),
        (["--run_dir=run", "--export_dir=run"], "is a model itself"),
        (["--run_dir=run", "--export_dir=version"], "is a model itself"),
        (["--run_dir=run", "--export_dir=run/run.json"], "not a folder"),
    ],
)
def test_bad_flags_get_one_line_before_tensorflow_loads(tagger, tmp_path, flags, finding):
    tagger.save(tmp_path / "run")
    (tmp_path / "version").mkdir()
    (tmp_path / "version" / "saved_model.pb").touch()
    result = export(*flags, cwd=tmp_path, python=["-X", "importtime"])
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("import time"))
    assert (result.returncode, finding in line) == (1, True), line
    assert not re.search(r"\| +tensorflow\b", result.stderr)
    assert not (tmp_path / "acts").exists()
