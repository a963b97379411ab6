"""The packed forward function computes what the Keras model does."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from dstc5_slu import Config
from dstc5_slu.adam import LazyAdam
from dstc5_slu.batches import Batcher
from dstc5_slu.networks import Blueprint, build, packed
from dstc5_slu.networks.study import study_model
from dstc5_slu.vocabulary import Vocabulary

WORDS = [f"w{number}" for number in range(12)]


def random_case(seed):
    """Returns a network with random weights, a batch, and the same batch padded by hand."""
    random = np.random.default_rng(seed)
    history = seed % 4
    widths = tuple(random.integers(1, 6, random.integers(1, 4)).tolist())
    config = Config(
        history=history, filter_widths=widths, embedding_size=5, filters=4, units=6, dropout=0
    )
    network = build(Blueprint(config.resolved(), list("abc"), Vocabulary(WORDS, [])))
    network.model.set_weights([random.normal(0, 0.4, w.shape) for w in network.model.weights])

    log, utterances, histories = [], [], []
    for dialogue in range(3):
        said = [random.integers(0, 12, random.integers(1, 7)) for _ in range(random.integers(1, 6))]
        for at, words in enumerate(said):
            log.append((dialogue, "A", " ".join(WORDS[word] for word in words)))
            utterances.append(words + 2)
            histories.append([w + 2 for each in said[max(at - history, 0) : at] for w in each])
    texts, windows = network.windows(Batcher(history).turns(log))
    padded = [keras.utils.pad_sequences(x, 25, padding="post") for x in (utterances, histories)]
    return network, (network.read(texts), windows), padded if history else padded[:1]


@pytest.mark.parametrize("seed", range(8))
def test_scores_and_gradients_agree_with_the_keras_model(seed):
    network, batch, padded = random_case(seed)
    gold = tf.constant(np.random.default_rng(seed).integers(0, 2, (len(padded[0]), 3)), tf.float32)
    weights = [weight.value for weight in network.model.trainable_weights]

    @tf.function(autograph=False)
    def fast():
        with tf.GradientTape() as tape:
            loss = network.loss(*batch, gold)
        return network.scores(*batch), list(map(tf.convert_to_tensor, tape.gradient(loss, weights)))

    with tf.GradientTape() as tape:
        expected = network.model(padded)
        loss = -tf.reduce_sum(gold * tf.math.log(expected)) / len(gold)
    scores, gradients = fast()
    np.testing.assert_allclose(scores, expected, atol=1e-5)
    for actual, wanted in zip(gradients, tape.gradient(loss, weights), strict=True):
        np.testing.assert_allclose(actual, tf.convert_to_tensor(wanted), atol=1e-5)


@pytest.mark.parametrize("precomputed", [5, 100])
def test_precomputed_projections_change_nothing(precomputed, monkeypatch):
    monkeypatch.setattr(packed, "PRECOMPUTED_WORDS", precomputed)
    network, batch, padded = random_case(3)
    network.freeze()
    np.testing.assert_allclose(network.scores(*batch), network.model(padded), atol=1e-5)


def test_a_lone_row_scores_as_it_does_in_a_batch_and_logs_nothing(capfd):
    network, (tokens, windows), padded = random_case(7)
    network.freeze()
    score = tf.function(lambda rows: network.scores(tokens, windows.take(rows)), autograph=False)
    for row, expected in enumerate(network.model(padded)):
        np.testing.assert_allclose(score(tf.constant([row]))[0], expected, atol=1e-5)
    assert "BlockLSTM" not in capfd.readouterr().err


def test_the_defaults_are_the_studys():
    network = build(Blueprint(Config().resolved(), list("abc"), Vocabulary(WORDS, [])))
    kernels = sorted(tuple(w.shape) for w in network.model.weights if len(w.shape) > 1)
    convolutions = [(width, 300, 200) for width in (2, 3, 4)]
    assert kernels == [*convolutions, (14, 300), (100, 400), (300, 400), (700, 3)]
    assert [Config(speaker).resolved().history for speaker in ("Tourist", "GUIDE")] == [3, 2]


def test_lazy_adam_is_adam_on_the_rows_that_it_touches():
    random = np.random.default_rng(0)
    start = random.normal(size=(3, 2)).astype("f")
    dense, sparse, reference = tf.Variable(start), tf.Variable(start), keras.Variable(start)
    ours, theirs = LazyAdam([dense, sparse], [0.1, 0.1]), keras.optimizers.Adam(0.1)
    for _ in range(4):
        gradient = tf.constant(random.normal(size=(3, 2)), tf.float32)
        halves = tf.gather(gradient, [0, 1, 1]) * [[1], [0.5], [0.5]]
        ours.apply([gradient, tf.IndexedSlices(halves, tf.constant([0, 1, 1]))], tf.constant(1.0))
        theirs.apply([gradient], [reference])
    np.testing.assert_allclose(dense, reference, atol=1e-4)
    np.testing.assert_allclose(sparse, [*reference.numpy()[:2], start[2]], atol=1e-4)


def test_building_the_model_warns_of_nothing(recwarn):
    study_model(Config().resolved(), words=10, labels=3)
    assert [str(each.message) for each in recwarn if each.category is UserWarning] == []
