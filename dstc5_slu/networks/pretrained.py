"""A pretrained transformer: fetched from Hugging Face or a folder, or rebuilt from a run."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
import keras_hub
import safetensors

from dstc5_slu.errors import InputError
from dstc5_slu.networks.subwords import SENTENCE_PIECES, WORD_PIECES, Subwords

# A run names one of these and gives whole numbers, so loading it can run no other code.
_BACKBONES = {
    "bert": keras_hub.models.BertBackbone,
    "distilbert": keras_hub.models.DistilBertBackbone,
}
_SIZES = (
    "vocabulary_size",
    "num_layers",
    "num_heads",
    "hidden_dim",
    "intermediate_dim",
    "max_sequence_length",
)
_RECORD = "encoder.json"


@dataclass(frozen=True)
class Pretrained:
    architecture: str
    backbone: Any
    lower_case: bool
    pieces_file: str
    pieces: bytes

    @classmethod
    def fetch(cls, name: str) -> "Pretrained":
        try:
            folder = _folder(name)
            architecture = _read_json(folder / "config.json")["model_type"]
            if architecture not in _BACKBONES:
                raise ValueError(f"its architecture is {architecture}")
            lower_case = _read_json(folder / "tokenizer_config.json").get("do_lower_case", True)
            pieces = _pieces(folder)
            return cls(
                architecture, _BACKBONES[architecture].from_preset(str(folder)), lower_case, *pieces
            )
        except (OSError, ValueError, KeyError, safetensors.SafetensorError) as error:
            reason = " ".join(str(error).split())[:150]
            raise InputError(
                f"--encoder={name} cannot be loaded ({reason}). Give the Hugging Face name or the "
                "folder of a BERT or DistilBERT model with safetensors weights."
            ) from None

    @classmethod
    def load(cls, folder: Path) -> "Pretrained":
        """Returns the shape that `save` wrote. The weights are with the run's others."""
        record = _read_json(folder / _RECORD)
        backbone = _BACKBONES[record["architecture"]](
            **{size: int(record[size]) for size in _SIZES}
        )
        return cls(record["architecture"], backbone, bool(record["lower_case"]), *_pieces(folder))

    def save(self, folder: Path) -> None:
        record = {"architecture": self.architecture, "lower_case": self.lower_case}
        record |= {size: getattr(self.backbone, size) for size in _SIZES}
        folder.mkdir()
        (folder / _RECORD).write_text(json.dumps(record, indent=2), encoding="utf-8")
        (folder / self.pieces_file).write_bytes(self.pieces)

    def subwords(self) -> Subwords:
        limit = self.backbone.max_sequence_length
        return Subwords(self.pieces_file, self.pieces, self.lower_case, limit)


def _folder(name: str) -> Path:
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser().resolve()
    wanted = [
        "config.json",
        "tokenizer_config.json",
        "model.safetensors",
        WORD_PIECES,
        SENTENCE_PIECES,
    ]
    return Path(
        huggingface_hub.snapshot_download(name.removeprefix("hf://"), allow_patterns=wanted)
    )


def _pieces(folder: Path) -> tuple[str, bytes]:
    name = SENTENCE_PIECES if (folder / SENTENCE_PIECES).exists() else WORD_PIECES
    return name, (folder / name).read_bytes()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
