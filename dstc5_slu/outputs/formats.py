"""The output formats by name, and which of them a file's name asks for."""

import contextlib
import functools
import sys
from collections.abc import Collection
from pathlib import Path
from typing import TextIO

from dstc5_slu.corpora import Source
from dstc5_slu.errors import InputError
from dstc5_slu.files import atomic_file, is_stream
from dstc5_slu.outputs import submission, tables
from dstc5_slu.outputs.tagged import Writer

_TABLE_WRITERS: dict[str, Writer] = {
    "jsonl": tables.write_jsonl,
    "csv": tables.write_csv,
    "tsv": functools.partial(tables.write_csv, separator="\t"),
    "table": tables.write_readable,
}
FORMATS = (*_TABLE_WRITERS, "dstc5")
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".csv": "csv", ".tsv": "tsv", ".txt": "table"}


def choose_format(output: str | None) -> str:
    """Returns the format that suits the output: "calls.CSV.gz" gives "csv", and None "table"."""
    if output is None:
        return "table"
    if named := _BY_SUFFIX.get(Path(output.lower().removesuffix(".gz")).suffix):
        return named
    if is_stream(output):
        return "jsonl"
    raise InputError(
        f'--output: the name "{output}" tells no format. '
        f"End it in .jsonl or .csv, or set --format to one of: {', '.join(FORMATS)}."
    )


def choose_writer(
    name: str, source: Source, split: str | None, speaker: str | None, labels: Collection[str]
) -> Writer:
    """Returns a format's writer. Raises if this data and this model can make no such output."""
    return _TABLE_WRITERS.get(name) or submission.writer(source, split, speaker, labels)


def open_output(output: str | None, name: str) -> contextlib.AbstractContextManager[TextIO]:
    """A table for the screen keeps the terminal's encoding. Anything else is UTF-8."""
    if output is None and name == "table":
        return contextlib.nullcontext(sys.stdout)
    return atomic_file(output or "-")
