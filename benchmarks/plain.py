"""The plain path: the product's Keras model itself, run on padded batches."""

import keras
import numpy as np
import tensorflow as tf

from benchmarks.peers.textbook_keras import cross_entropy
from dstc5_slu import Tagger, thresholds, training
from dstc5_slu.examples import Examples, Scorer
from dstc5_slu.networks.study import joined_history
from dstc5_slu.runs import DataRecord, Run


def padded_inputs(tokens, windows, least=1):
    """Returns the utterances and the histories, each padded to the batch's longest."""
    return [
        tf.RaggedTensor.from_row_lengths(values, lengths, validate=False).to_tensor(
            shape=[tf.size(lengths), tf.maximum(tf.reduce_max(lengths), least)]
        )
        for values, lengths in (tokens.take(windows.texts[:, -1]), joined_history(tokens, windows))
    ]


def run_on(network, model, least=1):
    """Makes the network score with a padded Keras model. Its tokeniser and windows stay."""
    network.layers, network.projections = model.layers, []
    network.scores = lambda *batch: model(padded_inputs(*batch, least), training=False)


def fit_plainly(corpus, config):
    """Trains with `model.fit` and Keras's Adam on fully shuffled batches."""
    network, vectors = training.untrained_network(corpus, config.resolved(), len)
    config, model = network.config, network.model
    run_on(network, model)
    train, dev = Examples.of(corpus.train, network), Examples.of(corpus.dev, network)
    network.start_from(vectors, train.gold.mean(0))
    gold, rules = tf.constant(train.gold, tf.float32), thresholds.allowed_rules(train.gold)
    batches = (
        tf.data.Dataset.range(len(train), output_type=tf.int32)
        .shuffle(len(train))
        .batch(config.batch_size)
        .map(lambda rows: (tuple(padded_inputs(*train.batch(rows))), tf.gather(gold, rows)))
    )
    score_dev = Scorer(network.scores, dev)

    def add_dev_f1(epoch, logs):
        scored = score_dev()
        logs["f1"] = np.float64(scored.counts(thresholds.global_threshold(scored, rules)).f1)

    stopping = keras.callbacks.EarlyStopping(
        "f1", patience=config.patience, mode="max", restore_best_weights=True
    )
    model.compile(keras.optimizers.Adam(config.learning_rate), cross_entropy)
    model.fit(
        batches,
        epochs=config.max_epochs,
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=add_dev_f1), stopping],
        shuffle=False,
        verbose=0,
    )
    decision = thresholds.ridge_threshold(
        Scorer(network.scores, train)(), score_dev(), rules, config.ridge_alpha
    )
    return Tagger(
        Run(config, network.labels, DataRecord.of(corpus), decision.rule), network, decision
    )
