"""Writes tagged rows as a table or as a DSTC5 submission, a batch at a time."""

from dstc5_slu.outputs.formats import FORMATS, choose_format, choose_writer, open_output
from dstc5_slu.outputs.tagged import TaggedRow, Writer, tag_rows

__all__ = [
    "FORMATS",
    "TaggedRow",
    "Writer",
    "choose_format",
    "choose_writer",
    "open_output",
    "tag_rows",
]
