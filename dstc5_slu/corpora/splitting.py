"""Cuts held-out splits from data that comes without them."""

import hashlib
from collections.abc import Iterable

from dstc5_slu.dialogues import Dialogue

HELD_OUT_SHARE = 0.1


def has_labels(dialogues: Iterable[Dialogue]) -> bool:
    return any(utterance.labels for dialogue in dialogues for utterance in dialogue)


def cut(dialogues: list[Dialogue], held_out: int) -> list[list[Dialogue]]:
    """Returns what is left for training, then `held_out` splits of a tenth each.

    A hash of its name places each dialogue, so neither a seed nor the order of rows matters.
    With too few dialogues, the end of each is held out; with too few utterances, a split is empty.
    """
    dialogues = sorted(dialogues, key=lambda dialogue: dialogue.name)
    names = sorted((each.name for each in dialogues if has_labels([each])), key=_hash)
    splits: list[list[Dialogue]] = [[] for _ in range(held_out + 1)]
    if len(names) > held_out:
        size = _tenth(len(names))
        homes = {name: 1 + rank // size for rank, name in enumerate(names[: size * held_out])}
        for dialogue in dialogues:
            splits[homes.get(dialogue.name, 0)].append(dialogue)
    else:
        for dialogue in dialogues:
            for split, stretch in zip(splits, _stretches(dialogue, held_out), strict=False):
                split.append(stretch)
    return splits


def _stretches(dialogue: Dialogue, held_out: int) -> list[Dialogue]:
    labelled = [at for at, utterance in enumerate(dialogue) if utterance.labels]
    if len(labelled) <= held_out:
        return [dialogue]
    size = _tenth(len(labelled))
    starts = [0, *labelled[-size * held_out :: size]]
    return [
        Dialogue(f"{dialogue.name} ({start + 1}-{end})", dialogue.utterances[start:end])
        for start, end in zip(starts, [*starts[1:], len(dialogue)], strict=True)
    ]


def _tenth(count: int) -> int:
    return max(round(count * HELD_OUT_SHARE), 1)


def _hash(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()
