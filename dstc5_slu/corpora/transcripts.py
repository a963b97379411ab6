"""Plain transcripts: lines of `Speaker: text`."""

import re
from collections.abc import Iterable, Iterator

from dstc5_slu.corpora import limits
from dstc5_slu.corpora.sources import Record
from dstc5_slu.errors import InputError

_TIME = r"\d++:\d\d (?::\d\d)? (?:[.,]\d++)?"
_WORD = r"""[^\s:：,;!?"，。]{1,30}"""
_TURN = re.compile(
    rf"""\s*+
    (?: [\[(]? (?P<time> {_TIME} ) [\])]? \s++ )?
    (?P<speaker> {_WORD} (?:[ \xa0]{_WORD}){{0,3}} ) [ \xa0]?
    (?: [\[(] (?P<time_after> {_TIME} ) [\])] )?
    (?! (?<=\d):\d\d | :// ) [:：]  # not the colon of 10:30 or of a web address
    (?P<text> .* )""",
    re.VERBOSE | re.DOTALL,
)
_NEW_DIALOGUE = re.compile(r"\s*+(-{3,}+|={3,}+)\s*")
# A chat program's colours, and the byte-order mark of a file that was joined on.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*+m|\ufeff")


def is_turn(line: str) -> bool:
    return _TURN.match(_cleaned(line)) is not None


def read_transcript(name: str, lines: Iterable[str]) -> Iterator[Record]:
    """Yields the turns. A line with no speaker continues one; `---` starts a new dialogue."""
    dialogue, length = 1, 0
    start, turn = 0, None  # the turn that is being read, and its line
    parts: list[str] = []
    for number, line in enumerate(map(_cleaned, lines), 1):
        if (new_turn := _TURN.match(line)) or _NEW_DIALOGUE.fullmatch(line):
            if turn:
                yield start, _columns(dialogue, turn, parts)
                dialogue += not new_turn
            start, turn, parts, length = number, new_turn, [], 0
        elif line and not turn:
            raise InputError(f'{name}, line {number}: no speaker. Write it as "Speaker: text".')
        elif line:
            parts.append(line)
        length += len(line)
        if length > limits.ROW_CHARACTERS:
            raise limits.row_too_long(f"{name}, line {start}")
    if turn:
        yield start, _columns(dialogue, turn, parts)


def _columns(dialogue: int, turn: re.Match[str], wrapped: list[str]) -> dict[str, str]:
    columns = {"dialogue": str(dialogue)}
    if time := turn["time"] or turn["time_after"]:
        columns["time"] = time
    columns["speaker"] = turn["speaker"]
    columns["text"] = " ".join([turn["text"], *wrapped]).strip()
    return columns


def _cleaned(line: str) -> str:
    return (_INVISIBLE.sub("", line) if "\x1b" in line or "\ufeff" in line else line).strip()
