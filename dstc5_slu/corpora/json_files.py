"""JSON Lines, JSON arrays and whole JSON documents."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

import msgspec

from dstc5_slu.corpora import limits
from dstc5_slu.corpora.sources import Record
from dstc5_slu.corpora.streams import open_text
from dstc5_slu.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]]*")
_BLOCK_CHARACTERS = 1 << 16
# It also takes what Python programs write and msgspec refuses: NaN, and half a surrogate pair.
_LENIENT = json.JSONDecoder(strict=False)


def read_lines(name: str, lines: Iterable[str]) -> Iterator[Record]:
    """Yields the objects of JSON Lines."""
    decode = msgspec.json.Decoder(dict).decode
    for number, line in enumerate(lines, 1):
        try:
            record = decode(line)
        except (ValueError, RecursionError):
            if not line.strip():
                continue
            record = _parse(name, number, line.lstrip("\ufeff"))
            _check_record(f"{name}, line {number}", record)
        if len(line) > 2 * limits.JSON_DEPTH and line.count("[") + line.count("{") > 2:
            _check_record(f"{name}, line {number}", record)
        yield number, record


def read_array(name: str, text: TextIO, buffer: str) -> Iterator[Record]:
    """Yields the objects of an array, or of a row of indented objects, holding one at a time."""
    number, at, unclosed = 1, 0, 0
    while True:
        gap = _BETWEEN_OBJECTS.match(buffer, at).group()  # type: ignore[union-attr]
        number, at = number + gap.count("\n"), at + len(gap)
        unclosed += gap.count("[") - gap.count("]")
        if unclosed > limits.JSON_DEPTH:
            raise _malformed(name, number, RecursionError())
        try:
            record, end = _LENIENT.raw_decode(buffer, at)
        except (ValueError, RecursionError) as error:
            # Perhaps the object goes on. Doubling the buffer keeps the time linear.
            rest = buffer[at:]
            more = len(rest) <= limits.ROW_CHARACTERS and text.read(len(rest) + _BLOCK_CHARACTERS)
            if more:
                buffer, at = rest + more, 0
                continue
            if not rest and not unclosed:
                return
            if len(rest) > limits.ROW_CHARACTERS and _is_cut_short(error):
                raise limits.row_too_long(f"{name}, line {number}") from None
            raise _malformed(name, number - buffer.count("\n", 0, at), error) from None
        _check_record(f"{name}, line {number}", record)
        yield number, _encodable(record) if _SURROGATE_ESCAPE.search(buffer, at, end) else record
        number, at = number + buffer.count("\n", at, end), end


def read_document[Shape](path: Path, shape: type[Shape], encoding: str | None) -> Shape:
    """Returns a whole file, checked against a shape of msgspec structs."""
    with open_text(path, encoding) as text:
        content = text.read(limits.DOCUMENT_BYTES + 1)
    if len(content) > limits.DOCUMENT_BYTES:
        raise InputError(f"{path}: over the limit of {limits.DOCUMENT_BYTES:,} bytes. Divide it.")
    try:
        try:
            return msgspec.json.decode(content, type=shape)
        except msgspec.ValidationError:
            raise
        except (ValueError, RecursionError):
            return msgspec.convert(_parse(str(path), 1, content), shape)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}. Restore the file from the corpus.") from None


def _parse(name: str, number: int, text: str) -> Any:
    try:
        return _encodable(_LENIENT.decode(text.rstrip()))
    except (ValueError, RecursionError) as error:
        raise _malformed(name, number, error) from None


def _encodable(value: Any) -> Any:
    """Returns the value with U+FFFD for each lone surrogate, which UTF-8 cannot hold."""
    return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def _check_record(place: str, record: Any) -> None:
    if not isinstance(record, dict):
        raise InputError(f'{place}: not an object. Write each row as {{"text": "...", ...}}.')
    level: list[Any] = [record]
    for _ in range(limits.JSON_DEPTH):
        children = (v for each in level for v in (each.values() if type(each) is dict else each))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return
    raise _too_deep(place)


def _is_cut_short(error: Exception) -> bool:
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or error.pos > len(error.doc) - len("\\u0000")


def _malformed(name: str, first_line: int, error: Exception) -> InputError:
    if isinstance(error, RecursionError):
        return _too_deep(f"{name}, line {first_line}")
    line = first_line + getattr(error, "lineno", 1) - 1
    reason = getattr(error, "msg", "a number is too long").removesuffix(" at")
    return InputError(f"{name}, line {line}: not valid JSON ({reason}). Mend or remove the line.")


def _too_deep(place: str) -> InputError:
    return InputError(f"{place}: JSON nested over {limits.JSON_DEPTH} deep, the limit. Flatten it.")
