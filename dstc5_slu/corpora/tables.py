"""A lone table or a folder of tables: tells the format, and turns records into rows."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from dstc5_slu.corpora import csv_files, json_files, limits, transcripts
from dstc5_slu.corpora.columns import ROLES, Columns, find_columns
from dstc5_slu.corpora.sources import (
    SPLITS,
    WHOLE,
    ReadOptions,
    Record,
    Row,
    Source,
    split_name,
    visible_files,
)
from dstc5_slu.corpora.streams import is_workbook, lines_of, name_of, open_text
from dstc5_slu.corpora.values import as_labels, as_speaker, as_text
from dstc5_slu.corpora.workbooks import read_workbook
from dstc5_slu.dialogues import Utterance
from dstc5_slu.errors import InputError

ONLY_DIALOGUE = "1"  # the name of the dialogue in a table that has no such column

_TABLE_NAME = re.compile(r"(.+)\.(jsonl|ndjson|json|csv|tsv|txt|xlsx)(\.gz)?", re.IGNORECASE)
_JSON_ARRAY = re.compile(r"\s*+(\[\s*+[\[\]{]|\{\s*?\n)")
_START_CHARACTERS = 4096


def open_table(path: Path, options: ReadOptions) -> Source:
    return _source(path, "a table", {WHOLE: [path]}, options)


def recognise(folder: Path, options: ReadOptions) -> Source | None:
    """Returns a folder's tables as splits, each named by its file."""
    splits: dict[str, list[Path]] = {}
    for file in visible_files(folder):
        if match := _TABLE_NAME.fullmatch(file.name):
            splits.setdefault(split_name(match[1]), []).append(file)
    for split in SPLITS:
        if len(splits.get(split, [])) > 1:
            names = " and ".join(file.name for file in splits[split])
            raise InputError(f"{folder}: {names} could each be the {split} split. Keep one.")
    splits = {split: files for split, files in splits.items() if len(files) == 1}
    return _source(folder, "a folder of tables", splits, options) if splits else None


def _source(path: Path, kind: str, splits: dict[str, list[Path]], options: ReadOptions) -> Source:
    notes: list[str] = []
    read = functools.partial(_read_table, options=options, notes=notes)
    return Source(path, kind, splits, read, notes=notes)


def _read_table(path: Path, options: ReadOptions, notes: list[str]) -> Iterator[Row]:
    name = name_of(path)
    if is_workbook(path):
        yield from _rows(name, read_workbook(path, options), options, notes)
        return
    with open_text(path, options.encoding, notes) as text:
        yield from _rows(name, _records(path, text, options), options, notes)


def _records(path: Path, text: TextIO, options: ReadOptions) -> Iterator[Record]:
    """Tells the format by the content, since a pipe has no name and names can lie."""
    name, start = name_of(path), text.read(_START_CHARACTERS)
    if _JSON_ARRAY.match(start):
        return json_files.read_array(name, text, start)
    lines = lines_of(path, text, start)
    if start.lstrip().startswith("{"):
        return json_files.read_lines(name, lines)
    top = _top(lines)
    lines = itertools.chain(top, lines)
    first = next((line for line in top if line.strip("-= \t\r\n")), "")
    header = csv_files.find_header(top, options)
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if transcripts.is_turn(first) and not suffixes & {".csv", ".tsv", ".json", ".jsonl"}:
        if header and (header.score == 1 or transcripts.is_turn(top[header.lines_above])):
            header = None  # someone may just say "text", or "well, call, message, whatever"
    elif not header and suffixes & {".json", ".jsonl", ".ndjson"}:
        return json_files.read_lines(name, lines)
    elif not header and first and not _may_be_transcript(suffixes, top):
        raise csv_files.no_header(name, top, options)
    if header:
        return csv_files.read_csv(name, lines, header, options)
    return transcripts.read_transcript(name, lines)


def _may_be_transcript(suffixes: set[str], top: list[str]) -> bool:
    return ".txt" in suffixes if suffixes else any(map(transcripts.is_turn, top))


def _top(lines: Iterator[str]) -> list[str]:
    """Takes the lines among which a header may be."""
    top, length = [], 0
    for line in lines:
        top.append(line)
        length += len(line)
        if len(top) == limits.HEADER_ROWS or length > limits.ROW_CHARACTERS:
            break
    return top


def _rows(
    name: str, records: Iterable[Record], options: ReadOptions, notes: list[str]
) -> Iterator[Row]:
    first: Columns | None = None
    known: dict[tuple[str, ...], Columns] = {}  # JSON objects need not all have the same keys
    for number, record in records:
        columns = known.get(keys := tuple(record))
        if columns is None:
            columns = find_columns(f"{name}, line {number}", keys, options, required=not first)
            if first is None:
                first = columns
                notes.extend(_assumptions(columns))
            _check_same_roles(f"{name}, line {number}", first, columns)
            if len(known) < 100:
                known[keys] = columns
        try:
            yield _row(record, columns, options.use_translation)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name}, line {number}: {error}. Mend or remove the row.") from None
    if first is None:
        raise InputError(f"{name}: no utterances. Give it one row for each.")


def _row(record: dict[str, Any], columns: Columns, use_translation: bool) -> Row:
    dialogue_at, speaker_at, text_at, labels_at, translation_at = columns
    dialogue = as_text(record[dialogue_at]) if dialogue_at else ONLY_DIALOGUE
    speaker = as_speaker(record[speaker_at]) if speaker_at else ""
    if not dialogue or (speaker_at and not speaker):
        raise ValueError(f'no value for "{speaker_at if dialogue else dialogue_at}"')
    # Rows that are already in the model's language often leave the translation blank.
    translation = use_translation and translation_at and as_text(record[translation_at])
    labels = as_labels(record[labels_at]) if labels_at else None
    return Row(
        dialogue, Utterance(speaker, translation or as_text(record[text_at]), labels), record
    )


def _check_same_roles(place: str, first: Columns, columns: Columns) -> None:
    for role in ("dialogue", "speaker"):
        if (getattr(first, role) is None) != (getattr(columns, role) is None):
            raise InputError(f'{place}: only some rows have a "{role}". Give every row one.')


def _assumptions(columns: Columns) -> Iterator[str]:
    if columns.dialogue is None:
        yield "no dialogue column, so one conversation"
    for role, column in zip(ROLES, columns, strict=True):
        if column and column.strip().lower() != role:
            yield f'{role} from the column "{column}"'
