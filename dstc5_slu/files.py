"""Outputs that appear whole or not at all, and never in place of an input."""

import contextlib
import gzip
import io
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from dstc5_slu.corpora import files_read
from dstc5_slu.errors import InputError

type Inputs = Iterable[str | Path | None]

_STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")


def check_writable(path: str | Path, inputs: Inputs = ()) -> None:
    """Raises what `atomic_file` would, so that a command can fail before its heavy work.

    A folder among `inputs` stands for the files that are read from it if it is a corpus, and
    otherwise for every file in it.
    """
    if path == "":
        raise InputError("The output's name is empty. Give it a file name.")
    if is_stream(path):
        return
    target = _resolved(path)
    if target.is_dir() or str(path).endswith(os.sep):
        raise InputError(f"{path}: is a folder. Give the output a file name.")
    if target.exists():
        _check_not_input(path, target, inputs)
        if not os.access(target, os.W_OK):
            raise InputError(f"{path}: is read-only. Choose another output.")
    check_creatable(path)


def check_creatable(path: str | Path) -> None:
    """Raises unless something can be made at `path`. Missing parent folders are no obstacle."""
    target = _resolved(path)
    with _explained(path):
        _exists(target)  # raises if the name itself is impossible
        folder = next(filter(_exists, target.parents), Path(os.sep))
    if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{path}: {folder} is not a folder you can write in. Choose another path.")


def is_stream(path: str | Path) -> bool:
    """Tells standard output, pipes and devices, which are written to and never replaced."""
    if str(path) in _STANDARD_OUTPUT:
        return True
    with _explained(path):
        return _exists(Path(path)) and not (Path(path).is_file() or Path(path).is_dir())


@contextlib.contextmanager
def atomic_file(path: str | Path, inputs: Inputs = ()) -> Iterator[TextIO]:
    """Yields a UTF-8 file that takes the name `path` on success. A `.gz` name is gzipped."""
    check_writable(path, inputs)
    with _explained(path):
        if str(path) in _STANDARD_OUTPUT:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
            yield sys.stdout
            sys.stdout.flush()
        elif is_stream(path):
            with Path(path).open("w", encoding="utf-8", newline="") as stream:
                yield stream
        else:
            with _staged(_resolved(path)) as staging, _durable_text(staging, Path(path)) as file:
                yield file


@contextlib.contextmanager
def atomic_directory(path: str | Path, replace: bool = False) -> Iterator[Path]:
    """Yields a hidden folder that takes the name `path` on success.

    What is there must be an empty folder unless `replace` is set, and stays until then.
    """
    check_creatable(path)
    target = _resolved(path)
    with _explained(path):
        if target.exists() and not (target.is_dir() and (replace or not any(target.iterdir()))):
            raise InputError(f"{path}: already exists. Choose another path.")
        with _staged(target, swap=replace) as staging:
            staging.mkdir()
            yield staging


@contextlib.contextmanager
def _staged(target: Path, swap: bool = False) -> Iterator[Path]:
    """Yields a free name beside `target`; what is made there is moved into place, or removed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    staging = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.partial")
    old = staging.with_suffix(".old")
    try:
        yield staging
        if swap and target.exists():
            target.rename(old)  # a folder cannot be renamed over one that holds files
        staging.replace(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (staging, old):
            if leftover.is_dir():
                shutil.rmtree(leftover, ignore_errors=True)
            else:
                leftover.unlink(missing_ok=True)


@contextlib.contextmanager
def _durable_text(staging: Path, path: Path) -> Iterator[TextIO]:
    with staging.open("xb") as file:
        if path.exists():
            staging.chmod(stat.S_IMODE(path.stat().st_mode))  # a private file stays private
        packed = path.suffix.lower() == ".gz"
        stream = gzip.GzipFile("", "wb", 4, file, mtime=0) if packed else file
        with io.TextIOWrapper(stream, "utf-8", "replace", newline="") as text:
            yield text
    with staging.open("ab") as file:
        os.fsync(file.fileno())


def _check_not_input(path: str | Path, target: Path, inputs: Inputs) -> None:
    for given in (Path(each).expanduser() for each in inputs if each is not None):
        for read in [Path("/dev/stdin")] if str(given) == "-" else files_read(given):
            if read.exists() and (target.samefile(read) or read.resolve() in target.parents):
                raise InputError(f"{path}: is part of the input {given}. Choose another output.")


def _exists(path: Path) -> bool:
    """Unlike `Path.exists`, raises for a name that is too long or a folder that is closed."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _resolved(path: str | Path) -> Path:
    """Follows symbolic links, so that a link keeps pointing at the new content."""
    return Path(os.path.realpath(Path(path).expanduser()))


@contextlib.contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written: {error.strerror or error}. Choose another place."
        ) from None
