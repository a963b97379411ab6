"""Reads dialogues from tables, plain transcripts and the public corpora's own layouts."""

from dstc5_slu.corpora.corpus import SAMPLE, Corpus, check_speaker, fingerprint
from dstc5_slu.corpora.reading import (
    files_read,
    open_source,
    read_corpus,
    read_split,
    read_unlabelled,
)
from dstc5_slu.corpora.sources import ReadOptions, Row, Source
from dstc5_slu.corpora.streams import is_piped

__all__ = [
    "SAMPLE",
    "Corpus",
    "ReadOptions",
    "Row",
    "Source",
    "check_speaker",
    "files_read",
    "fingerprint",
    "is_piped",
    "open_source",
    "read_corpus",
    "read_split",
    "read_unlabelled",
]
