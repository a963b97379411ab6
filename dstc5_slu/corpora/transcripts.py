"""Plain transcripts: lines of `Speaker: text`."""

import re
from collections.abc import Iterable, Iterator

from dstc5_slu.corpora import limits
from dstc5_slu.corpora.sources import Record
from dstc5_slu.errors import InputError

_TURN = re.compile(
    r"""\s*+
    (?: [\[(]? (?P<time> \d+:\d\d (?::\d\d)? (?:[.,]\d+)? ) [\])]? \s++ )?
    (?P<speaker> [^\s:：,;!?"，。]{1,30} (?:[ \xa0][^\s:：,;!?"，。]{1,30}){0,3} ) [ \xa0]?
    (?! (?<=\d):\d\d | :// ) [:：]  # not the colon of 10:30 or of a web address
    (?P<text> .* )""",
    re.VERBOSE | re.DOTALL,
)
_NEW_DIALOGUE = re.compile(r"\s*+(-{3,}+|={3,}+)\s*")


def is_turn(line: str) -> bool:
    return _TURN.match(line) is not None


def read_transcript(name: str, lines: Iterable[str]) -> Iterator[Record]:
    """Yields the turns. A line with no speaker continues one; `---` starts a new dialogue."""
    dialogue, previous_was_turn = 1, False
    for number, paragraph in _paragraphs(name, lines):
        if turn := _TURN.match(paragraph):
            time = {"time": turn["time"]} if turn["time"] else {}
            speech = {"speaker": turn["speaker"], "text": turn["text"].strip()}
            yield number, {"dialogue": str(dialogue), **time, **speech}
        elif _NEW_DIALOGUE.fullmatch(paragraph):
            dialogue += previous_was_turn
        else:
            raise InputError(f'{name}, line {number}: no speaker. Write it as "Speaker: text".')
        previous_was_turn = turn is not None


def _paragraphs(name: str, lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yields each turn with its wrapped lines joined, and any other line by itself."""
    first, length, in_turn = 0, 0, False
    parts: list[str] = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line:
            continue
        starts_turn = is_turn(line)
        if starts_turn or not in_turn or _NEW_DIALOGUE.fullmatch(line):
            if parts:
                yield first, " ".join(parts)
            first, length, in_turn, parts = number, 0, starts_turn, []
        parts.append(line)
        length += len(line)
        if length > limits.ROW_CHARACTERS:
            raise limits.row_too_long(f"{name}, line {first}")
    if parts:
        yield first, " ".join(parts)
