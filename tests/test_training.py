import dataclasses
import sys

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
from toys import tiny, toy_corpus

from dstc5_slu import Config, Corpus, Dialogue, InputError, Tagger, Utterance, fit
from dstc5_slu.dialogues import utterances_of
from dstc5_slu.epochs import Trainer
from dstc5_slu.examples import Examples, Scorer
from dstc5_slu.training import untrained_network, with_decision

CORPUS = toy_corpus()


def relabelled(change):
    return Corpus(
        *(
            [Dialogue(d.name, [u._replace(labels=change(u)) for u in d]) for d in split]
            for split in CORPUS.splits.values()
        )
    )


def assert_same_weights(one, other):
    for name, weight in one.network.variables().items():
        np.testing.assert_array_equal(weight.numpy(), other.network.variables()[name].numpy())


@pytest.mark.parametrize("model", ["cnn_lstm", "multitask", "dialogue"])
def test_context_decides_what_yes_means(model):
    tagger = fit(CORPUS, tiny(model=model, max_epochs=8, history=1))
    asked = tagger.tag([("guide", "Shall we see the zoo?"), ("tourist", "Yes")])
    told = tagger.tag([("guide", "The zoo opens early."), ("tourist", "Yes")])
    assert (asked[1].labels, told[1].labels) == (["RES_POSITIVE"], ["FOL_ACK"])
    (parting,) = tagger.tag([("tourist", "Thanks, goodbye")])
    assert sorted(parting.labels) == ["FOL_CLOSING", "FOL_THANK"]


def test_single_label_data_gets_one_label_and_none_where_training_had_none():
    corpus = relabelled(lambda u: () if "opens" in u.text else u.labels[:1])
    tagger = fit(corpus, tiny(model="dialogue"))
    said = [("guide", "the zoo opens early."), ("tourist", "thanks, goodbye")]
    assert [each.labels for each in tagger.tag(said)] == [[], ["FOL_CLOSING"]]


def test_the_seed_fixes_the_model_and_the_test_split_plays_no_part():
    other_test = [Dialogue("x", [Utterance("ghost", "unheard words", ("NEW_LABEL",))])]
    first = fit(CORPUS, tiny())
    second = fit(dataclasses.replace(CORPUS, test=other_test), tiny())
    assert_same_weights(first, second)
    assert first.tag(CORPUS.dev[0]) == second.tag(CORPUS.dev[0])
    assert first.tag(CORPUS.dev[0]) != fit(CORPUS, tiny(seed=1)).tag(CORPUS.dev[0])


def test_early_stopping_restores_the_best_epoch():
    stopped = fit(CORPUS, tiny(model="cnn", max_epochs=50, patience=2))
    best = max(stopped.run.curve, key=lambda epoch: epoch.dev_f1).number
    assert len(stopped.run.curve) == best + 2
    assert_same_weights(stopped, fit(CORPUS, tiny(model="cnn", max_epochs=best)))


@pytest.mark.parametrize("model", ["cnn", "dialogue"])
def test_resumed_training_ends_where_unbroken_training_does(model, tmp_path):
    def interrupt(message):
        if message.startswith("epoch  1"):
            raise KeyboardInterrupt

    config, messages = tiny(model=model, max_epochs=3, learning_rate=0.001), []
    with pytest.raises(KeyboardInterrupt):
        fit(CORPUS, config, interrupt, tmp_path / "run")
    with pytest.raises(InputError, match="other data or settings"):
        fit(CORPUS, dataclasses.replace(config, seed=1), checkpoint_beside=tmp_path / "run")
    resumed, unbroken = fit(CORPUS, config, messages.append, tmp_path / "run"), fit(CORPUS, config)
    assert "Resuming after epoch 1." in messages
    assert [e.loss for e in resumed.run.curve] == [e.loss for e in unbroken.run.curve]
    assert_same_weights(resumed, unbroken)


def test_a_nan_loss_stops_training():
    with pytest.raises(InputError, match=r"NaN in epoch 1.*--learning_rate"):
        fit(CORPUS, tiny(model="cnn", learning_rate=1e30))


def test_another_decision_needs_no_new_network():
    refitted = with_decision(fit(CORPUS, tiny(model="cnn", decision="best")), CORPUS, "ridge")
    assert refitted.tag(CORPUS.test[0]) == fit(CORPUS, tiny(model="cnn")).tag(CORPUS.test[0])


def test_the_svm_is_scikit_learns_default_pipeline():
    tagger = fit(CORPUS, Config(model="svm"))
    train, texts = utterances_of(CORPUS.train), ["the zoo, the ZOO opens?", "a b", "yes thanks"]
    vectorizer = TfidfVectorizer()
    rows = vectorizer.fit_transform([u.text for u in train])
    svms = [
        LinearSVC(random_state=0).fit(rows, [x in u.labels for u in train]) for x in tagger.labels
    ]
    expected = np.transpose([svm.decision_function(vectorizer.transform(texts)) for svm in svms])
    margins = tagger.label_scores([[("guide", text) for text in texts]])
    np.testing.assert_allclose(margins, expected, atol=1e-3)


def test_the_svm_survives_text_with_no_word_of_two_characters():
    dialogues = [
        Dialogue("d", [Utterance("A", "好", ("ACK",))] * 3 + [Utterance("A", "吗", ("Q",))])
    ]
    tagger = fit(Corpus(dialogues, dialogues), Config(model="svm"))
    assert tagger.tag([("A", "吗")])[0].labels == ["ACK"]


def test_multitask_says_when_labels_are_not_pairs():
    with pytest.raises(InputError, match=r'CATEGORY_ATTRIBUTE, and "FOL" is not'):
        fit(relabelled(lambda u: (u.labels[0][:3],)), tiny(model="multitask"))


def test_a_label_that_training_never_saw_counts_as_a_miss():
    tagger = fit(CORPUS, Config(model="svm", speaker="Guide"))
    said = [Utterance("GUIDE", "the zoo opens early.", ("FOL_INFO", "INI_WHO"))]
    counts = tagger.evaluate(
        [Dialogue("d", [*said, Utterance("tourist", "yes", ("FOL_ACK",))])]
    ).overall
    assert (counts.correct, counts.predicted, counts.gold) == (1, 1, 2)


def test_a_tutors_hints_are_learned_beside_the_labels():
    network, _ = untrained_network(CORPUS, tiny(model="dialogue").resolved(), len)
    train = Examples.of(CORPUS.train, network)
    always_info = [labels == ["FOL_INFO"] for labels, _ in network.vocabulary.label_sets]
    Trainer(network, train, train, np.tile(always_info, (len(train), 1))).fit(None, len)
    scores = Scorer(network.scores, train)().scores[:, network.labels.index("FOL_INFO")]
    # The hints weigh 0.8 and the labels 0.7, so where they disagree the best score is 0.8 / 1.5.
    assert np.median(scores[scores < 0.9]) == pytest.approx(0.53, abs=0.1)


def test_vectors_without_gensim_are_refused_with_the_way_out(tmp_path, monkeypatch):
    (tmp_path / "glove.txt").write_text("yes 1 2 3\n")
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(InputError, match=r"needs gensim.*under Python 3\.13"):
        fit(CORPUS, tiny(vectors=tmp_path / "glove.txt"))


def test_a_run_trained_from_vectors_opens_without_them_or_gensim(tmp_path, monkeypatch):
    pytest.importorskip("gensim")
    (tmp_path / "glove.txt").write_text("yes 1 2 3\nzoo 3 1 2\n")
    tagger = fit(CORPUS, tiny(vectors=tmp_path / "glove.txt", max_epochs=1))
    assert tagger.run.config.embedding_size == 3
    tagger.save(tmp_path / "run")
    (tmp_path / "glove.txt").unlink()
    monkeypatch.setitem(sys.modules, "gensim", None)
    reopened, said = Tagger.load(tmp_path / "run"), CORPUS.dev[0]
    assert [each.labels for each in reopened.tag(said)] == [
        each.labels for each in tagger.tag(said)
    ]
