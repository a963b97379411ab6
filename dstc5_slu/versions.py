"""The numbered folders under a TF Serving base path."""

import re
from pathlib import Path

from dstc5_slu import files
from dstc5_slu.errors import InputError
from dstc5_slu.runs import RECORD


def next_version(export_dir: str | Path) -> Path:
    """Returns the folder one past the highest number: the server serves the highest."""
    base = Path(export_dir).expanduser()
    if (base / "saved_model.pb").exists() or (base / RECORD).exists():
        raise InputError(f"{export_dir}: is a model itself. Give --export_dir a folder of its own.")
    files.check_creatable(base / "1")
    numbers = [int(path.name) for path in base.glob("*") if re.fullmatch("[0-9]+", path.name)]
    return base / str(max(numbers, default=0) + 1)
