"""The write-up as a LaTeX document, whose tables need no package and can be copied out."""

import re

from dstc5_slu.terminal import printable
from dstc5_slu.writeup.document import PLOT, Cell, Document, Table

_PREAMBLE = r"""% Text that is not Latin needs xelatex or lualatex, and a font that has it.
\documentclass{article}
\usepackage[margin=15mm]{geometry}
\usepackage{graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\tabcolsep}{4pt}
\begin{document}"""
_ESCAPES = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "#$%&_{}"},
        # After a row's \\, a bare [ or * would be read as its argument.
        **{mark: f"{{{mark}}}" for mark in "[]*`"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)
_PROSE_WIDTHS = (0.38, 0.22, 0.15, 0.15)  # shares of the line


def render(document: Document) -> str:
    blocks = [_PREAMBLE, rf"\section*{{{escape(document.title)}}}", escape(document.text)]
    for section in document.sections:
        blocks += [rf"\subsection*{{{escape(section.title)}}}", escape(section.text)]
        blocks += [rf"\emph{{{escape(warning)}}}" for warning in section.warnings]
        if section.has_plot:
            blocks.append(rf"\includegraphics[width=\linewidth]{{{PLOT}.png}}")
        for table in section.tables:
            caption = table.caption and rf"\subsubsection*{{{escape(table.caption)}}}"
            blocks += [caption, _table(table), escape(table.note)]
    return "\n\n".join(filter(None, [*blocks, r"\end{document}"])) + "\n"


def escape(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_ESCAPES))  # -- would be a dash


def _table(table: Table) -> str:
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    if table.is_prose:
        columns = "".join(rf"p{{{width}\linewidth}}" for width in _PROSE_WIDTHS)
    ending = r" \\[1ex]" if table.is_prose else r" \\"
    return "\n".join(
        [
            rf"{{\footnotesize\begin{{tabular}}{{{columns}}}",
            r"\hline",
            " & ".join(map(escape, table.header)) + r" \\ \hline",
            *(" & ".join(map(_cell, row)) + ending for row in table.cells),
            r"\hline",
            r"\end{tabular}}",
        ]
    )


def _cell(cell: Cell) -> str:
    text = r" \newline ".join(escape(line) for line in cell.lines if line)
    return rf"\textbf{{{text}}}" if cell.strong else text
