"""A tagger as a SavedModel that TF Serving loads: raw strings in, label names out."""

from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from dstc5_slu import files, versions
from dstc5_slu.client import request_rows
from dstc5_slu.history import parse_requests
from dstc5_slu.tagger import Tagger
from dstc5_slu.warmup import write_warmup

type Tensors = dict[str, tf.Tensor]

INPUTS = ("text", "speaker", "history")
_PROBE_TEXTS = ("Hello, can you help me?", "Yes.", "", "请问地铁站在哪里？", "Okay, thank you.")


def export_saved_model(tagger: Tagger, export_dir: str | Path) -> Path:
    """Writes the next version under `export_dir`, once it is seen to agree with the tagger."""
    version = versions.next_version(export_dir)
    speakers = [tagger.speaker or "A", "B"]
    texts = [*_PROBE_TEXTS, " ".join(tagger.network.vocabulary.words[::-500])]
    probe = [(speaker, text) for text in texts for speaker in speakers]
    with files.atomic_directory(version) as folder:
        try:
            archive_of(tagger).write_out(str(folder), verbose=False)
            write_warmup(folder, _columns(request_rows(probe, tagger.history)))
        except tf.errors.OpError as error:  # how TensorFlow reports a full disk
            raise OSError(" ".join(error.message.split())[:200]) from None
        _check_agreement(folder, tagger, probe)
    return version


def archive_of(tagger: Tagger) -> keras.export.ExportArchive:
    archive = keras.export.ExportArchive()
    for resource in tagger.network.resources():
        archive.track(resource)
    specs = [tf.TensorSpec([None], tf.string, name) for name in INPUTS]
    archive.add_endpoint("serving_default", _tagging(tagger), specs)
    archive.add_endpoint("info", _describing(tagger), [tf.TensorSpec([None], tf.string, "key")])
    return archive


def _tagging(tagger: Tagger) -> Callable[[tf.Tensor, tf.Tensor, tf.Tensor], Tensors]:
    def tag(text: tf.Tensor, speaker: tf.Tensor, history: tf.Tensor) -> Tensors:
        text, speaker, history = _aligned([text, speaker, history])
        choices, _ = tagger.choose(parse_requests(text, speaker, history, tagger.history))
        return {
            "labels": tf.where(choices.chosen, tf.gather(tagger.labels, choices.labels), ""),
            "scores": tf.where(choices.chosen, choices.scores, 0.0),
            "threshold": choices.threshold,
        }

    return tag


def _aligned(inputs: list[tf.Tensor]) -> list[tf.Tensor]:
    """Returns vectors of one length: the server does not compare shapes with the signature.

    Refusing harms no neighbour, since the server's batcher never joins such a request to others.
    """
    # The added axis stops the graph optimiser from dropping the reshape as needless.
    columns = [tf.reshape(tf.expand_dims(each, 0), [-1]) for each in inputs]
    sizes = tf.stack([tf.size(column) for column in columns])
    message = "text, speaker and history need one string a row each, but their sizes are"
    equal = tf.reduce_all(tf.equal(sizes, sizes[0]))
    with tf.control_dependencies([tf.raw_ops.Assert(condition=equal, data=[message, sizes])]):
        return [tf.identity(column) for column in columns]


def _describing(tagger: Tagger) -> Callable[[tf.Tensor], Tensors]:
    def describe(key: tf.Tensor) -> Tensors:
        """REST needs an input, and batching a row for each. An empty speaker means everyone."""
        rows = tf.size(key)
        return {
            "history": tf.fill([rows], tagger.history),
            "labels": tf.tile([tagger.labels], [rows, 1]),
            "speakers": tf.fill([rows, 1], tagger.speaker or ""),
        }

    return describe


def _columns(rows: list[dict[str, str]]) -> dict[str, list[str]]:
    return {name: [row[name] for row in rows] for name in INPUTS}


def _check_agreement(folder: Path, tagger: Tagger, probe: list[tuple[str, str]]) -> None:
    """Runs the graph in a session, as the server does: `tf.saved_model.load` hides some faults."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        signature = graph.signature_def["serving_default"]
        columns = _columns(request_rows(probe, tagger.history))
        served = session.run(
            {name: tensor.name for name, tensor in signature.outputs.items()},
            {signature.inputs[name].name: column for name, column in columns.items()},
        )
    for expected, labels, scores in zip(
        tagger.tag(probe), served["labels"], served["scores"], strict=True
    ):
        names = [label.decode() for label in labels if label]
        if names != expected.labels or not np.allclose(
            scores[: len(names)], expected.scores, atol=1e-4
        ):
            raise RuntimeError(f"The export answers {names} {scores}, but the run {expected}.")
