"""Starts TensorFlow for a command."""

import logging
import os


def load_tensorflow() -> None:
    """Imports it without its log noise. A library user's own settings are left alone."""
    # Its oneDNN layer announces itself at any log level, and is slower on small, changing shapes.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    import tensorflow as tf

    tf.get_logger().setLevel(logging.ERROR)
    logging.getLogger("absl").setLevel(logging.ERROR)
