"""A document as plain text and tables, which each format escapes in its own way."""

from dataclasses import dataclass, field

PLOT = "history"  # the stem of the plot's files


@dataclass(frozen=True)
class Cell:
    """More than a string: several lines, or the best figure of its column."""

    lines: list[str]
    strong: bool = False


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str | Cell]]
    text_columns: int = 1  # the columns after these hold numbers
    is_prose: bool = False  # its cells need wrapping
    published_from: int | None = None  # the first column that is not ours
    note: str = ""

    @property
    def cells(self) -> list[list[Cell]]:
        return [[c if isinstance(c, Cell) else Cell([c]) for c in row] for row in self.rows]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    tables: list[Table]
    warnings: list[str] = field(default_factory=list)
    has_plot: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    text: str
    sections: list[Section]
