"""A corpus small enough to train on in a second, in which only context decides some labels."""

import json
import random

from dstc5_slu import Config, Corpus, Dialogue, Utterance
from dstc5_slu.corpora import open_source

TINY = {"embedding_size": 16, "filters": 8, "units": 16, "batch_size": 16, "learning_rate": 0.02}
PLACES = ["zoo", "museum", "harbour", "market", "temple"]


def dialogue(name, chance):
    utterances = []
    for _ in range(4):
        place, first, second = chance.choice(PLACES), "guide", "tourist"
        kind = chance.choice(["ask", "tell", "thank"])
        if kind == "ask":
            utterances.append(Utterance(first, f"shall we see the {place}?", ("QST_CONFIRM",)))
            utterances.append(Utterance(second, "yes", ("RES_POSITIVE",)))
        elif kind == "tell":
            utterances.append(Utterance(first, f"the {place} opens early.", ("FOL_INFO",)))
            utterances.append(Utterance(second, "yes", ("FOL_ACK",)))
        else:
            utterances.append(Utterance(second, "thanks, goodbye", ("FOL_CLOSING", "FOL_THANK")))
    return Dialogue(name, utterances)


def toy_corpus():
    chance = random.Random(0)
    sizes = {"train": 30, "dev": 6, "test": 6}
    return Corpus(
        *([dialogue(f"{s}{n}", chance) for n in range(size)] for s, size in sizes.items())
    )


def tiny(**settings):
    return Config(**TINY | {"max_epochs": 2, "dropout": 0.1} | settings)


def write_toy_corpus(folder):
    folder.mkdir()
    for name, dialogues in toy_corpus().splits.items():
        rows = [
            {"dialogue": each.name, "speaker": u.speaker, "text": u.text, "labels": u.labels}
            for each in dialogues
            for u in each
        ]
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


def stream_rows(path, split=None, **options):
    """Returns the rows as `predict` reads them."""
    return open_source(path, split, **options).rows(split)
