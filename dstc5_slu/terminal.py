"""Text that is safe and tidy in a terminal, whatever a transcript holds."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# Control characters, lone surrogates, and the marks that reorder or break a line.
_HARMFUL = re.compile("[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?[\d,.]+%?|-?")


def printable(text: str) -> str:
    """Returns one harmless line: tabs and line breaks become spaces, other controls escapes."""
    return _HARMFUL.sub(lambda match: " " if match[0] in "\t\r\n" else ascii(match[0])[1:-1], text)


def width(text: str) -> int:
    """Returns how many cells a terminal gives the text: two for 你, none for an accent."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def table(rows: Iterable[Sequence[object]], widest: int = 60) -> str:
    """Returns aligned lines. Columns of numbers under the first row are set to the right.

    A cell beyond `widest` is shown whole, but does not widen its column.
    """
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    columns = [_aligned(column, widest) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _aligned(column: Sequence[str], widest: int) -> list[str]:
    widths = [width(cell) for cell in column]
    full = max((each for each in widths if each <= widest), default=0)
    right = any(column[1:]) and all(map(_NUMBER.fullmatch, column[1:]))
    gaps = (" " * (full - each) for each in widths)
    return [gap + cell if right else cell + gap for cell, gap in zip(column, gaps, strict=True)]


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
