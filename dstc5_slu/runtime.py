"""How TensorFlow is started: quietly for a command, and with its threads set for the model."""

import contextlib
import logging
import os

from dstc5_slu.config import Config

CORES = os.process_cpu_count() or 1


def load_tensorflow() -> None:
    """Imports it without its log noise, some of which no log level turns off."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    terminal = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
            import tensorflow  # noqa: F401
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)


def share_cores(config: Config) -> None:
    """Gives one op half the cores, unless the caller has set its threads or TensorFlow has begun.

    Only the encoder's products are large enough to split further. The other networks run faster
    when separate ops, or separate batches, take the other half.
    """
    import tensorflow as tf

    threading = tf.config.threading
    is_set = threading.get_intra_op_parallelism_threads() or "TF_NUM_INTRAOP_THREADS" in os.environ
    if config.model != "encoder" and not is_set:
        with contextlib.suppress(RuntimeError):
            threading.set_intra_op_parallelism_threads(max(CORES // 2, 1))
