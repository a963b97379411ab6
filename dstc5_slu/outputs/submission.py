"""A submission to DSTC5's SLU task: one role's speech acts, for every session of a split."""

import functools
import itertools
import json
import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, TextIO

from dstc5_slu.corpora import Source, dstc5
from dstc5_slu.dialogues import speaker_key
from dstc5_slu.errors import InputError
from dstc5_slu.labels import split_pair
from dstc5_slu.outputs.tagged import TaggedRow, Writer

_ROLES = ("tourist", "guide")
# The challenge's ontology. Its checker refuses any other name.
_CATEGORIES = "QST RES INI FOL NONE"
_ATTRIBUTES = (
    "NONE ACK CANCEL CLOSING COMMIT CONFIRM ENOUGH EXPLAIN HOW_MUCH HOW_TO INFO NEGATIVE OPENING "
    "POSITIVE PREFERENCE RECOMMEND THANK WHAT WHEN WHERE WHICH WHO"
)
_PAIRS = frozenset(itertools.product(_CATEGORIES.split(), _ATTRIBUTES.split()))


def writer(
    source: Source, split: str | None, speaker: str | None, labels: Collection[str]
) -> Writer:
    """Returns the writer for this split and role. Raises where the checker would refuse."""
    if source.kind != dstc5.KIND:
        raise InputError(
            f"--format=dstc5: the data is {source.kind}, which has no session ids. "
            "Give --data the DSTC5 folder."
        )
    role = speaker_key(speaker or "")
    if role not in _ROLES:
        raise InputError(
            "--format=dstc5: a submission is for one role. Use a tourist's or a guide's model, "
            "or a model of every speaker with --speaker=tourist or --speaker=guide."
        )
    if foreign := [label for label in labels if split_pair(label) not in _PAIRS]:
        raise InputError(
            f'--format=dstc5: the model\'s label "{foreign[0]}" is not in the DSTC5 ontology, '
            "so the checker would refuse it. Train on DSTC5's labels."
        )
    name = source.choose(split)
    dataset = Path(name).stem if name.endswith(".flist") else dstc5.OFFICIAL_NAMES.get(name, name)
    return functools.partial(_write, dataset=dataset, role=role)


def _write(file: TextIO, tagged: Iterable[TaggedRow], dataset: str, role: str) -> None:
    start = time.perf_counter()
    head = json.dumps({"dataset": dataset, "task_type": "SLU", "role_type": role.upper()})
    file.write(head.removesuffix("}") + ', "sessions": [')
    # The scorer pairs sessions by position, so one in which the role is silent is listed too.
    dialogues = itertools.groupby(tagged, key=lambda each: each[0].dialogue)
    for number, (_, rows) in enumerate(dialogues):
        file.write("," * bool(number) + "\n" + json.dumps(_session(list(rows), role)))
    wall_time = max(time.perf_counter() - start, 0.001)  # the checker wants a positive float
    file.write(f'\n], "wall_time": {wall_time:.3f}}}\n')


def _session(tagged: list[TaggedRow], role: str) -> dict[str, Any]:
    utterances = [
        {
            "utter_index": row.columns["utter_index"],
            "speech_act": _acts(prediction.labels),
            "semantic_tagged": row.columns["text"],  # the original, with no semantic tags
        }
        for row, prediction in tagged
        if speaker_key(row.utterance.speaker) == role
    ]
    return {"session_id": tagged[0][0].columns["session_id"], "utterances": utterances}


def _acts(labels: Iterable[str]) -> list[dict[str, Any]]:
    attributes: dict[str, list[str]] = {}
    for category, attribute in map(split_pair, labels):
        attributes.setdefault(category, []).append(attribute)
    return [{"act": category, "attributes": names} for category, names in attributes.items()]
