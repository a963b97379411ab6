"""TF Serving's warm-up file, which also makes a broken export fail to load."""

from pathlib import Path

import tensorflow as tf


def write_warmup(version: Path, columns: dict[str, list[str]]) -> None:
    """Writes one request of a single row and one of all rows."""
    path = version / "assets.extra" / "tf_serving_warmup_requests"
    path.parent.mkdir()
    with tf.io.TFRecordWriter(str(path)) as writer:
        writer.write(_prediction_log({name: values[-1:] for name, values in columns.items()}))
        writer.write(_prediction_log(columns))


def _prediction_log(columns: dict[str, list[str]]) -> bytes:
    """Returns a serialised PredictionLog. Its few fields do not justify tensorflow-serving-api."""
    request = _field(1, _field(3, b"serving_default"))  # model_spec.signature_name
    for name, values in columns.items():
        tensor = tf.make_tensor_proto(values, tf.string).SerializeToString()
        request += _field(2, _field(1, name.encode()) + _field(2, tensor))  # inputs
    return _field(6, _field(1, request))  # predict_log.request


def _field(number: int, payload: bytes) -> bytes:
    """Returns a length-delimited protobuf field."""
    header, size = [number << 3 | 2], len(payload)
    while size > 0x7F:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*header, size]) + payload
