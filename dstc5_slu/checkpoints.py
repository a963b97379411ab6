"""Training's state after each epoch, kept beside the run directory until the run is saved."""

import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np

from dstc5_slu.config import Config
from dstc5_slu.errors import InputError
from dstc5_slu.runs import DataRecord, Epoch


class Checkpoint:
    """One file, which only a run of the same data and settings may go on from."""

    def __init__(self, run_dir: str | Path, config: Config, data: DataRecord) -> None:
        self.path = checkpoint_path(run_dir)
        self._partial = self.path.with_suffix(".partial")
        vectors = config.vectors and Path(config.vectors).expanduser().stat()
        self._identity = json.dumps(
            [
                dataclasses.asdict(config),
                [data.fingerprints.get(part) for part in ("train", "dev", "taught")],
                vectors and (vectors.st_size, vectors.st_mtime),
            ]
        )

    def save(self, curve: list[Epoch], arrays: list[np.ndarray]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        record = json.dumps([self._identity, [dataclasses.astuple(epoch) for epoch in curve]])
        try:
            with self._partial.open("wb") as file:
                np.savez(file, *arrays, record=record)
            self._partial.replace(self.path)
        finally:
            self._partial.unlink(missing_ok=True)

    def load(self) -> tuple[list[Epoch], list[np.ndarray]] | None:
        if not self.path.exists():
            return None
        mend = "Delete it to start afresh"
        try:
            with np.load(self.path) as saved:
                identity, curve = json.loads(saved["record"].item())
                arrays = [saved[f"arr_{index}"] for index in range(len(saved) - 1)]
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise InputError(f"{self.path}: is damaged. {mend}.") from None
        if identity != self._identity:
            raise InputError(f"{self.path}: comes from other data or settings. {mend}.")
        return [Epoch(*epoch) for epoch in curve], arrays


def checkpoint_path(run_dir: str | Path) -> Path:
    folder = Path(run_dir).expanduser().resolve()
    return folder.with_name(f"{folder.name}.checkpoint.npz")
