"""Fixtures for the public corpora, which are not part of the repository, and a tiny encoder."""

import functools
import json
import os
import string
import tarfile
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder that DSTC5_SLU_SHARED names, which holds `corpora/`. Without it, skip."""
    if not os.environ.get("DSTC5_SLU_SHARED"):
        pytest.skip("DSTC5_SLU_SHARED is not set")
    return Path(os.environ["DSTC5_SLU_SHARED"])


@pytest.fixture(scope="session")
def layout(shared, tmp_path_factory):
    """A function from a layout's name, such as "dstc5-standin", to its unpacked folder."""

    @functools.cache
    def unpack(name):
        folder = tmp_path_factory.mktemp("layout")
        with tarfile.open(shared / "corpora" / "layouts" / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        return folder / name

    return unpack


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder laid out as Hugging Face saves a BERT, with two random layers of 16 units."""
    pytest.importorskip("keras_hub")
    from safetensors.numpy import save_file

    letters = string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"?.,", "yes", "okay", "the", *letters]
    pieces += [f"##{letter}" for letter in letters]
    tables = {"word": len(pieces), "position": 64, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, 16) for name, rows in tables.items()}
    parts = {"embeddings.LayerNorm": (16,), "pooler.dense": (16, 16)}
    for block in ("encoder.layer.0", "encoder.layer.1"):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            parts[f"{block}.attention.{name}"] = (16, 16)
        parts[f"{block}.attention.output.LayerNorm"] = parts[f"{block}.output.LayerNorm"] = (16,)
        parts[f"{block}.intermediate.dense"], parts[f"{block}.output.dense"] = (32, 16), (16, 32)
    for name, shape in parts.items():
        shapes[f"{name}.weight"], shapes[f"{name}.bias"] = shape, shape[:1]
    random = np.random.default_rng(0)
    weights = {
        name: random.normal(name.endswith("Norm.weight"), 0.3, shape).astype(np.float32)
        for name, shape in shapes.items()
    }
    config = {
        "model_type": "bert",
        "vocab_size": len(pieces),
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "hidden_size": 16,
        "intermediate_size": 32,
        "max_position_embeddings": 64,
    }
    folder = tmp_path_factory.mktemp("encoder")
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    (folder / "vocab.txt").write_text("\n".join(pieces))
    return folder
