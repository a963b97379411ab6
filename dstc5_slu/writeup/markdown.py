"""The write-up as GitHub-flavoured Markdown."""

import re

from dstc5_slu.terminal import printable
from dstc5_slu.writeup.document import PLOT, Cell, Document, Table

# Inline markup, and the marks by which a bare address or an emoji's name is recognised.
_SPECIAL = re.compile(r"[\\`*_\[\]|#~$@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render(document: Document) -> str:
    blocks = [f"# {escape(document.title)}", escape(document.text)]
    for section in document.sections:
        blocks += [f"## {escape(section.title)}", escape(section.text)]
        blocks += [f"> {escape(warning)}" for warning in section.warnings]
        if section.has_plot:
            blocks.append(f"![{escape(section.title)}]({PLOT}.svg)")
        for table in section.tables:
            caption = table.caption and f"### {escape(table.caption)}"
            blocks += [caption, _table(table), escape(table.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def escape(text: str) -> str:
    """Returns text that stays text anywhere but at the start of a line."""
    return _SPECIAL.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)


def _table(table: Table) -> str:
    rule = ["---" if n < table.text_columns else "---:" for n in range(len(table.header))]
    rows = [map(escape, table.header), rule, *(map(_cell, row) for row in table.cells)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(cell: Cell) -> str:
    text = "<br>".join(escape(line).strip() for line in cell.lines)
    return f"**{text}**" if cell.strong and text else text
