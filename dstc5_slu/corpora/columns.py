"""Finds which column holds what, and which row is the header."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dstc5_slu.corpora.sources import InheritedName, ReadOptions
from dstc5_slu.errors import InputError

# A column named as its role wins. These are the other names, spelled as `_key` gives them.
_SYNONYMS = {
    "dialogue": {
        name + suffix
        for name in ("dialogue", "dialog", "conversation", "conv", "session", "chat", "call")
        for suffix in ("", "id")
    },
    "speaker": {"speakerid", "speakername", "role"},
    "text": {"utterance", "utterancetext", "transcript", "message", "sentence", "content"},
    "labels": {
        name + suffix
        for name in ("label", "act", "dialogueact", "dialogact", "speechact")
        for suffix in ("", "s")
    },
    "translation": set(),
}
ROLES = tuple(_SYNONYMS)


class Columns(NamedTuple):
    """The name of the column that plays each role."""

    dialogue: str | None
    speaker: str | None
    text: str
    labels: str | None
    translation: str | None


def find_columns(
    place: str, names: Sequence[str], options: ReadOptions, required: bool = True
) -> Columns:
    """Returns each role's column. Text must be there; if `required`, so must those asked for."""
    found = {}
    for role, matches in _matches(names, options).items():
        asked = _asked(role, options)
        if len(matches) > 1:
            raise InputError(
                f"{place}: {_listed(matches)} could each be the {role} column. "
                f"Rename one, or choose with --{role}_column."
            )
        if not matches and (role == "text" or (required and type(asked) is str)):
            raise missing_column(place, role, names, options)
        found[role] = matches[0] if matches else None
    return Columns(**found)  # type: ignore[arg-type]


def header_score(cells: Sequence[str], options: ReadOptions) -> int:
    """Returns how many roles these cells name. The header scores most, and a title nothing.

    A header that lacks text still scores, or a cell under it that says "message" would win.
    """
    matches = _matches(cells, options)
    roles = sum(map(bool, matches.values()))
    return roles if roles > 1 or matches["text"] else 0


def has_text(cells: Sequence[str], options: ReadOptions) -> bool:
    return bool(_matches(cells, options)["text"])


def missing_column(place: str, role: str, names: Sequence[str], options: ReadOptions) -> InputError:
    return InputError(
        f'{place}: no column "{_asked(role, options) or role}" among {_listed(names)}. '
        f"Add it to the header, or name the right one with --{role}_column."
    )


def _matches(names: Sequence[str], options: ReadOptions) -> dict[str, list[str]]:
    keys = [(name, _key(name)) for name in names if len(name) < 200]

    def named(wanted: Iterable[str]) -> list[str]:
        return [name for name, key in keys if key in wanted]

    chosen = {}
    for role in ROLES:
        if asked := _asked(role, options):
            chosen[role] = [name for name in names if name == asked] or named({_key(asked)})
    keys = [(name, key) for name, key in keys if [name] not in chosen.values()]
    for role, synonyms in _SYNONYMS.items():
        if not chosen.get(role) and isinstance(_asked(role, options), InheritedName | None):
            chosen[role] = named({role}) or named(synonyms)
    return chosen


def _asked(role: str, options: ReadOptions) -> str | None:
    return getattr(options, f"{role}_column") or None


def _key(name: str) -> str:
    """Returns the form in which names are compared: " Dialogue_ID" gives "dialogueid"."""
    return re.sub(r"[\s_\-\"\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(f'"{name.strip()[:40]}"' for name in names[:12])
    return shown + ", ..." * (len(names) > 12) or "none"
