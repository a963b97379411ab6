"""From a path to lines of text: standard input, gzip, the encoding and the limit on length."""

import codecs
import contextlib
import gzip
import io
import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from dstc5_slu.corpora import limits
from dstc5_slu.corpora.sources import STDIN
from dstc5_slu.errors import InputError

_BLOCK_BYTES = 1 << 18
_SAMPLE_BYTES = 1 << 16
_GZIP = b"\x1f\x8b"
_ZIP = b"PK\x03\x04"
# Unicode, and the code pages of Windows in the West, in Cyrillic, in the Middle East and in Asia.
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5", "cp932", "cp949"),
]


def name_of(path: Path) -> str:
    """Returns what messages call a path."""
    return "standard input" if path == STDIN else str(path)


def is_piped() -> bool:
    """Tells whether a pipe or a file is behind standard input, and not a terminal or nothing."""
    return sys.stdin is not None and not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)


def is_workbook(path: Path) -> bool:
    if path == STDIN or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_ZIP)) == _ZIP


@contextlib.contextmanager
def open_text(
    path: Path, encoding: str | None = None, notes: list[str] | None = None
) -> Iterator[TextIO]:
    """Opens a file or a pipe, gzipped or not. A guess at a code page is added to `notes`."""
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as file:
            sample, stream = _sample_and_stream(path, file)
            if encoding is None:
                encoding = _guess_encoding(path, sample)
                if notes is not None and not encoding.startswith("utf"):
                    notes.append(f"{path.name} read as {encoding}; --encoding overrides that")
            yield _decode(stream, encoding)
    except UnicodeError as error:
        near = b""
        if isinstance(error, UnicodeDecodeError):
            near = error.object[max(error.start - 20, 0) : error.end]
        raise InputError(
            f"{name_of(path)}: not valid {encoding} text at {near!r}. "
            "Save it as UTF-8, or name its encoding with --encoding."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged gzip file ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"{name_of(path)}: cannot be read: {error.strerror or error}.") from None


def lines_of(path: Path, text: TextIO, start: str = "") -> Iterator[str]:
    """Yields lines with their ends. `start` is what was already read from `text`."""
    readline, longest = text.readline, limits.ROW_CHARACTERS
    head = io.StringIO(start + readline(longest + 1), newline="")
    number = 0
    while line := head.readline() or readline(longest + 1):
        number += 1
        if len(line) > longest:
            raise limits.row_too_long(f"{name_of(path)}, line {number}")
        yield line


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """Returns a small file's lines that are not blank, without their ends."""
    with open_text(path, encoding) as text:
        return [line.rstrip("\r\n") for line in lines_of(path, text) if line.strip()]


class _Reader(io.RawIOBase):
    """A binary stream: `start`, then whatever `read` gives."""

    def __init__(self, read: Callable[[int], bytes], start: bytes = b"") -> None:
        self._read, self._start = read, io.BytesIO(start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._start.read(len(buffer)) or self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _sample_and_stream(path: Path, file: BinaryIO) -> tuple[bytes, BinaryIO]:
    """Returns the bytes that tell the encoding, and the whole content, unpacked."""
    start = file.read(_BLOCK_BYTES)
    if path != STDIN and file.seekable():
        if start.startswith(_GZIP):
            _rewound(path, file, start).read(limits.PACKING_FREE_BYTES + 1)  # a bomb ends here
        return _telling_bytes(_rewound(path, file, start)), _rewound(path, file, start)
    if start.startswith((_GZIP, _ZIP)):
        raise InputError(f"{name_of(path)}: packed data cannot be piped. Give --data the file.")
    start += file.readline(_BLOCK_BYTES)  # half a character would spoil the guess
    return _telling_bytes(io.BytesIO(start)), io.BufferedReader(_Reader(file.read, start))


def _rewound(path: Path, file: BinaryIO, start: bytes) -> BinaryIO:
    file.seek(0)
    unpacked = gzip.GzipFile(fileobj=file)

    def unpack(size: int) -> bytes:
        data = unpacked.read(size)
        limits.check_packing(path, file.tell(), unpacked.tell())
        return data

    read = unpack if start.startswith(_GZIP) else file.read
    return io.BufferedReader(_Reader(read), _BLOCK_BYTES)


def _telling_bytes(stream: BinaryIO) -> bytes:
    """Returns the first lines that are not ASCII, however far down they are."""
    block = stream.read(_BLOCK_BYTES)
    if b"\0" in block[:100] or block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return block  # wide characters cannot be cut at a newline byte
    sample = b""
    while block and len(sample) < _SAMPLE_BYTES:
        block += stream.readline(_BLOCK_BYTES)
        if not block.isascii():
            sample += b"".join(line for line in block.splitlines(True) if not line.isascii())
        block = stream.read(_BLOCK_BYTES)
    return sample


def _guess_encoding(path: Path, sample: bytes) -> str:
    # UTF-8 needs no guess. Nor does UTF-8 with a damaged spot, which must fail when it is read.
    text = sample.decode("utf-8", "ignore")
    invalid = len(sample) - len(text.encode())
    valid = len(text.encode()) - len(text.encode("ascii", "ignore"))
    if valid >= 2 * invalid and b"\0" not in sample[:4]:
        return "utf-8"
    import chardet

    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            f"{name_of(path)}: not text, or in an unknown encoding. "
            "Save it as CSV in UTF-8 or as .xlsx, or name its encoding with --encoding."
        )
    return encoding.lower()


def _decode(stream: BinaryIO, encoding: str) -> TextIO:
    try:
        is_utf8 = codecs.lookup(encoding).name == "utf-8"
        return io.TextIOWrapper(stream, "utf-8-sig" if is_utf8 else encoding, newline="")
    except LookupError:
        raise InputError(
            f'--encoding: "{encoding}" is unknown. Use a name such as utf-8, cp1252 or gb18030.'
        ) from None
