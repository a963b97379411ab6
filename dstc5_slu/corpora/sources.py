"""What every reader takes and gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from dstc5_slu.dialogues import Utterance
from dstc5_slu.errors import InputError

STDIN = Path("-")
WHOLE = ""  # the name of a lone table's only split
SPLITS = ("train", "dev", "test")

# A table's row before its meaning is known: the line number, and the values by column name.
type Record = tuple[int, dict[str, Any]]


@dataclass(frozen=True)
class ReadOptions:
    """How to read the data. Whatever is None is recognised from the file."""

    use_translation: bool = True
    dialogue_column: str | None = None
    speaker_column: str | None = None
    text_column: str | None = None
    labels_column: str | None = None
    translation_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def for_other_data(self) -> "ReadOptions":
        """Other data may lack these columns, and has its own encoding and sheets."""
        names: dict[str, Any] = {
            option: InheritedName(name)
            for option, name in vars(self).items()
            if name and option.endswith("_column")
        }
        return replace(self, encoding=None, sheet=None, **names)


DEFAULT_OPTIONS = ReadOptions()


class InheritedName(str):
    """A column's name in a run's training data: tried first, but another table may lack it."""


class Row(NamedTuple):
    """An utterance as the model reads it, beside the columns as the file has them."""

    dialogue: str
    utterance: Utterance
    columns: dict[str, Any]


@dataclass(frozen=True)
class Source:
    """Data that was recognised but not yet read: the files of each split, and their reader."""

    path: Path
    kind: str
    splits: dict[str, list[Path]]
    read: Callable[[Path], Iterator[Row]]
    # Files and folders that are read besides those of the splits.
    companions: list[Path] = field(default_factory=list)
    # What had to be guessed or assumed, in words. It grows as files are read.
    notes: list[str] = field(default_factory=list)

    def choose(self, split: str | None) -> str:
        """Returns the split's name in `splits`. None means test, or else dev, or the only one."""
        if split is None:
            names = ["test", "dev", *(self.splits if len(self.splits) == 1 else ())]
        else:
            names = [split, split_name(split)]
        for name in names:
            if name in self.splits:
                return name
        if WHOLE in self.splits:
            raise InputError(f"{self.path}: a lone table has no splits. Leave out --split.")
        raise InputError(
            f'{self.path}: no split "{split or "test"}". '
            f"Set --split to one of: {', '.join(self.splits)}."
        )

    def files(self, split: str | None) -> list[Path]:
        """Returns the files, or DSTC5's folders, that hold a split."""
        name = self.choose(split)
        if not self.splits[name]:
            raise InputError(f"{self.path}: the list of the {name} split is empty. Fill it in.")
        return self.splits[name]

    def rows(self, split: str | None) -> Iterator[Row]:
        """Yields a split's rows in file order."""
        for file in self.files(split):
            yield from self.read(file)


def split_name(name: str) -> str:
    """Returns a split's usual name: "Validation" gives "dev", and "dstc5_slu" gives "test"."""
    synonyms = {
        **dict.fromkeys(["training", "dstc5_train"], "train"),
        **dict.fromkeys(["val", "valid", "validation", "development", "dstc5_dev"], "dev"),
        **dict.fromkeys(["testing", "dstc5_slu"], "test"),
    }
    return synonyms.get(name.lower(), name.lower())


def visible_files(folder: Path, pattern: str = "*") -> list[Path]:
    """Returns the matching files in order, less hidden ones and Excel's lock files."""
    files = folder.glob(pattern)
    return sorted(file for file in files if file.name[0] not in ".~" and file.is_file())
