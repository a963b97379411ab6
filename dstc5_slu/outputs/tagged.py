"""What every writer takes: the input's rows, each beside its prediction."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from dstc5_slu.corpora import Row
from dstc5_slu.dialogues import Prediction

type TaggedRow = tuple[Row, Prediction]
type Writer = Callable[[TextIO, Iterable[TaggedRow]], None]


def tag_rows(
    rows: Iterable[Row],
    tag_log: Callable[[Iterable[tuple[str, str, str]]], Iterable[Prediction]],
    speaker: str | None = None,
) -> Iterator[TaggedRow]:
    """Pairs rows with predictions, holding only the rows that `tag_log` has read ahead.

    A row that names no speaker counts as `speaker`'s, or that speaker's model would tag nothing.
    """
    ahead, behind = itertools.tee(rows)
    log = ((name, said.speaker or speaker or "", said.text) for name, said, _ in ahead)
    return zip(behind, tag_log(log), strict=True)
