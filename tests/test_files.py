"""Outputs appear whole or not at all, and never in place of an input."""

import errno
import gzip
import os

import pytest

from dstc5_slu.errors import InputError
from dstc5_slu.files import atomic_directory, atomic_file, check_creatable, check_writable


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    return tmp_path / "out.csv"


def test_a_file_is_replaced_only_at_the_end_and_stays_private(earlier):
    earlier.chmod(0o600)
    with atomic_file(earlier) as file:
        print("你好", end="\r\n", file=file, flush=True)
        assert earlier.read_text() == "earlier"
    assert earlier.read_bytes() == "你好\r\n".encode()
    assert earlier.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("failure", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_a_failure_leaves_the_earlier_file_and_nothing_else(earlier, failure, seen):
    with pytest.raises(seen), atomic_file(earlier) as file:
        file.write("half")
        raise failure
    assert list(earlier.parent.iterdir()) == [earlier] and earlier.read_text() == "earlier"


def test_missing_folders_are_made_and_a_gz_name_is_packed(tmp_path):
    with atomic_file(tmp_path / "new" / "out.jsonl.gz") as file:
        file.write("{}\n")
    assert gzip.decompress((tmp_path / "new" / "out.jsonl.gz").read_bytes()) == b"{}\n"


def test_a_link_keeps_pointing_at_the_new_content(earlier):
    link = earlier.with_name("link.csv")
    link.symlink_to(earlier)
    with atomic_file(link) as file:
        file.write("new")
    assert link.is_symlink() and earlier.read_text() == "new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        with atomic_file(tmp_path / "pipe") as file:
            file.write("new")
        assert reader.read() == "new"


def test_a_dash_is_standard_output(capsys):
    with atomic_file("-") as file:
        file.write("你好")
    assert capsys.readouterr().out == "你好"


@pytest.mark.parametrize("make_link", [os.link, os.symlink])
def test_an_output_never_replaces_its_input_under_another_name(earlier, make_link):
    make_link(earlier, earlier.with_name("link.csv"))
    with pytest.raises(InputError, match="is part of the input"):
        check_writable(earlier.with_name("link.csv"), [None, earlier])


def test_a_corpus_folder_protects_its_splits_but_not_an_earlier_output(earlier):
    (earlier.parent / "test.csv").write_text("text\nhi\n")
    check_writable(earlier, [earlier.parent])
    with pytest.raises(InputError, match="is part of the input"):
        check_writable(earlier.parent / "test.csv", [earlier.parent])


def test_any_other_folder_protects_all_it_holds(earlier):
    with pytest.raises(InputError, match="is part of the input"):
        check_writable(earlier, [earlier.parent])


def test_impossible_places_are_refused_beforehand(earlier):
    for path, message in [
        (earlier.parent, "is a folder"),
        (earlier / "below.csv", "not a folder you can write in"),
        (earlier.with_name("x" * 300), "cannot be written"),
        ("", "name is empty"),
    ]:
        with pytest.raises(InputError, match=message):
            check_writable(path)


def test_a_directory_is_replaced_only_on_request_and_after_success(tmp_path):
    target = tmp_path / "run"
    with atomic_directory(target) as folder:
        (folder / "first").touch()
        assert not target.exists()
    with pytest.raises(InputError, match="already exists"), atomic_directory(target):
        pass
    with pytest.raises(KeyboardInterrupt), atomic_directory(target, replace=True) as folder:
        (folder / "half").touch()
        raise KeyboardInterrupt
    assert sorted(tmp_path.rglob("*")) == [target, target / "first"]
    with atomic_directory(target, replace=True) as folder:
        (folder / "second").touch()
    assert sorted(tmp_path.rglob("*")) == [target, target / "second"]


def test_a_directory_name_that_is_too_long_is_refused_beforehand(tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        check_creatable(tmp_path / ("x" * 300))
