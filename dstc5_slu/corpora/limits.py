"""What the readers refuse: far above real data, low enough to stop a runaway file early."""

from pathlib import Path

from dstc5_slu.errors import InputError

ROW_CHARACTERS = 10_000_000
LABELS = 5_000
JSON_DEPTH = 100
COLUMNS = 16_384  # Excel's own limit
HEADER_ROWS = 100  # how far down a header is looked for
DOCUMENT_BYTES = 64_000_000  # a JSON file of DSTC5 or SGD, which is read whole
WORKBOOK_BYTES = 500_000_000  # unpacked
SHEET_ROWS = 1_048_576  # Excel's own limit
# Transcripts pack 5 to 30 times. A small file may pack as well as it likes.
PACKING_RATIO = 200
PACKING_FREE_BYTES = 16_000_000


def check_packing(path: Path, packed: int, unpacked: int) -> None:
    """Refuses a compression bomb."""
    if unpacked > max(PACKING_FREE_BYTES, packed * PACKING_RATIO):
        raise InputError(
            f"{path}: unpacks to over {PACKING_RATIO} times its size, which is the limit. "
            "If it is real data, save it as plain CSV or JSON Lines."
        )


def row_too_long(place: str) -> InputError:
    return InputError(
        f"{place}: a row is longer than the limit of {ROW_CHARACTERS:,} characters. "
        "Give each utterance a row of its own, and close every quote."
    )
