"""The study's schedule, cache, statistics and write-up, mostly around a stand-in for training."""

import dataclasses
import errno
import json
import subprocess
import sys

import pytest

from dstc5_slu import files, metrics
from dstc5_slu.config import Config
from dstc5_slu.corpora import Corpus
from dstc5_slu.dialogues import Dialogue, Utterance, is_target
from dstc5_slu.errors import InputError
from dstc5_slu.metrics import Counts
from dstc5_slu.reproduction.bootstrap import paired_bootstrap
from dstc5_slu.reproduction.cache import Cache, Outcome, source_hash
from dstc5_slu.reproduction.plan import make_plan
from dstc5_slu.reproduction.results import gather
from dstc5_slu.reproduction.schedule import train_missing
from dstc5_slu.reproduction.systems import sharing
from dstc5_slu.writeup import folder, latex, markdown
from dstc5_slu.writeup.corpus_section import corpus_warnings
from dstc5_slu.writeup.figures import is_comparable, records

QUESTION = "<b>50% | $5_a</b> \\input{x}"
TALK = [
    Utterance("Guide", QUESTION, ("QST_WHAT",)),
    Utterance("Tourist", "Yes.", ("RES_POSITIVE",)),
    Utterance("Guide", "It is near.", ("FOL_INFO",)),
    Utterance("Tourist", "Yes.", ("FOL_ACK",)),
]
DIALOGUES = [Dialogue(str(number), TALK) for number in range(6)]
CORPUS = Corpus(DIALOGUES, DIALOGUES[:2], DIALOGUES)


def study(output_dir, corpus=CORPUS, base=None, stop_after=None, **options):
    """Returns the plan, its results, and the networks that were trained.

    The stand-in says FOL_ACK, except that a CNN-LSTM is always right unless its seed is 1.
    Dev prefers a history of 2.
    """
    options = {"speakers": ["tourist"], "seeds": 2, "histories": [1, 2, 3]} | options
    plan = make_plan(corpus, base or Config(), **options)
    cache, trained = Cache(output_dir, plan), []

    def train(config):
        if len(trained) == stop_after:
            raise KeyboardInterrupt
        trained.append(config)
        gold = [[u.labels for u in d if is_target(u, config.speaker)] for d in plan.scored]
        right = config.model == "cnn_lstm" and config.seed != 1
        given = [[labels if right else ["FOL_ACK"] for labels in each] for each in gold]
        names = sharing(config.model)
        dev = dict.fromkeys(names, Counts(9 if config.history == 2 else 5, 10, 10))
        counts = {name: list(map(metrics.count, gold, given)) for name in names}
        flat = [labels for each in given for labels in each]
        cache.save(config, Outcome(60.0, dev, counts), dict.fromkeys(names, flat))

    train_missing(plan, cache, train, print)
    return plan, [gather(plan, cache, speaker) for speaker in plan.systems], trained


def vector_files(tmp_path, *contents):
    pytest.importorskip("gensim")
    paths = [tmp_path / f"vectors-{number}.txt" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_text(content)
    return list(map(str, paths))


def brief(configs):
    return [(config.model, config.history, config.seed) for config in configs]


def test_each_network_trains_once_and_later_seeds_only_at_the_length_dev_chose(tmp_path, capsys):
    assert brief(study(tmp_path)[2]) == [
        *[("cnn_lstm", history, 0) for history in (1, 2, 3)],
        ("svm", 0, 0),
        *[("cnn", 0, 0), ("cnn", 0, 1), ("cnn_lstm", 2, 1)],
        *[("multitask", 3, 0), ("multitask", 3, 1), ("dialogue", 10, 0), ("dialogue", 10, 1)],
    ]
    assert "[2/11] tourist: cnn_lstm, history 2, seed 0 (about 10 min left)" in (
        capsys.readouterr().out
    )


def test_an_interrupted_or_grown_study_trains_only_what_is_missing(tmp_path):
    systems = ["cnn_lstm_best"]
    with pytest.raises(KeyboardInterrupt):
        study(tmp_path, systems=systems, stop_after=2)
    assert brief(study(tmp_path, systems=systems)[2]) == [("cnn_lstm", 3, 0), ("cnn_lstm", 2, 1)]
    assert brief(study(tmp_path, systems=systems, seeds=3)[2]) == [("cnn_lstm", 2, 2)]
    assert study(tmp_path, systems=["cnn_lstm_ridge"])[2] == []


def test_other_data_or_settings_and_damaged_results_train_again(tmp_path):
    def trains(**options):
        return len(study(tmp_path, systems=["cnn_best"], seeds=1, **options)[2])

    assert [trains(), trains()] == [1, 0]
    next((tmp_path / "networks").iterdir()).write_text('{"outcome": ')
    assert trains() == 1
    assert trains(base=Config(dropout=0.1)) == 1
    for split in ("train", "dev", "test"):
        assert trains(corpus=dataclasses.replace(CORPUS, **{split: DIALOGUES[:3]})) == 1
    assert not any("Yes." in path.read_text() for path in (tmp_path / "networks").iterdir())


def test_a_changed_vector_file_trains_again(tmp_path):
    def trains(content):
        paths = vector_files(tmp_path, content)
        return len(study(tmp_path, systems=["cnn_best"], seeds=1, vectors=paths)[2])

    assert list(map(trains, ["yes 1", "yes 1", "yes 2"])) == [1, 0, 1]


def test_a_change_to_the_source_counts_unless_it_only_shows_results(tmp_path):
    (tmp_path / "writeup").mkdir()
    (tmp_path / "training.py").write_text("a")
    before = source_hash(tmp_path)
    (tmp_path / "writeup" / "latex.py").write_text("b")
    assert source_hash(tmp_path) == before
    (tmp_path / "training.py").write_text("c")
    assert source_hash(tmp_path) != before


def test_further_vector_files_train_only_the_chosen_cnn_lstm(tmp_path):
    paths = vector_files(tmp_path, "yes 1", "yes 2")
    _, [results], trained = study(tmp_path, systems=["svm", "cnn_lstm_ridge"], vectors=paths)
    second = [config for config in trained if config.vectors == paths[1]]
    assert brief(second) == [("cnn_lstm", 2, 0), ("cnn_lstm", 2, 1)]
    assert list(results.vectors) == paths


def test_speakers_and_systems_follow_the_data():
    assert list(make_plan(CORPUS, Config()).systems) == ["tourist", "guide"]
    calls = [Dialogue("call", [Utterance("Ann", "Hi", ("GREET",))])]
    plan = make_plan(Corpus(calls, calls), Config())
    assert list(plan.systems) == [None]
    assert "multitask" not in plan.systems[None]
    assert "no test split" in corpus_warnings(plan)[0]


def test_records_hold_mean_and_spread_over_seeds(tmp_path):
    plan, speakers, _ = study(tmp_path)
    rows = {row["system"]: row for row in records(plan, speakers)}
    ours = rows["cnn_lstm_ridge"]  # F1 is 1 with one seed and 0.5 with the other
    assert (ours["speaker"], ours["history"], ours["f1"]) == ("tourist", 2, 0.75)
    assert ours["f1_sd"] == pytest.approx(0.125**0.5)
    assert ours["published"]["f1"] == 0.5364
    assert not ours["published"]["comparable"]
    assert [(c["f1"], c["verdict"]) for c in ours["claims"]] == [(0.25, "held"), (0, "not shown")]
    assert (rows["svm"]["f1"], rows["svm"]["f1_sd"]) == (0.5, None)
    contrast = speakers[0].contrast
    assert (contrast.mended, contrast.broken) == (6, 0)
    assert contrast.examples[0] == (TALK[:1], TALK[1], ["FOL_ACK"])


def test_bootstrap_interval_is_that_of_the_binomial():
    # The gain is the share of 100 draws that fall on the 50 better dialogues: 0.5 ± 0.098.
    right, wrong = Counts(1, 1, 1), Counts(0, 1, 1)
    gain = paired_bootstrap([[right, wrong] * 50], [[wrong] * 100])
    assert (gain.f1, gain.low, gain.high) == pytest.approx((0.5, 0.402, 0.598), abs=0.015)
    assert paired_bootstrap([[wrong] * 5], [[right] * 5]).verdict == "reversed"
    assert paired_bootstrap([[right] * 4], [[wrong] * 4]).verdict == "too few dialogues"


def test_bootstrap_draws_the_same_dialogues_for_both_systems():
    uneven = [[Counts(number, 9, 9) for number in range(10)]]
    gain = paired_bootstrap(uneven, uneven)
    assert (gain.low, gain.high) == (0, 0)


def test_only_the_challenges_own_test_counts_are_comparable():
    two = Utterance("Tourist", "", ("FOL_ACK", "FOL_INFO"))
    test = [Dialogue("057", [two] * 486 + [TALK[1]] * 3607 + [TALK[0]])]  # 4,093 with 4,579 labels
    plan = make_plan(dataclasses.replace(CORPUS, test=test, kind="DSTC5"), Config())
    assert is_comparable(plan, "tourist")
    assert not is_comparable(plan, "guide")
    [warning] = corpus_warnings(plan)
    assert "8,562 guide" in warning


def test_transcripts_stay_text_in_every_format(tmp_path):
    plan, speakers, _ = study(tmp_path)
    folder.write_study(tmp_path, plan, speakers)
    for name, escaped in {
        "index.html": r"&lt;b&gt;50% | $5_a&lt;/b&gt; \input{x}",
        "results.md": r"&lt;b&gt;50% \| \$5\_a&lt;/b&gt; \\input{x}",
        "results.tex": r"50\% \textbar{} \$5\_a\textless{}/b\textgreater{} \textbackslash{}input\{",
    }.items():
        text = (tmp_path / name).read_text("utf-8")
        assert escaped in text
        assert "0.7500" in text
        assert "not comparable" in text
    assert (tmp_path / "history.png").read_bytes().startswith(b"\x89PNG")
    assert "F1, tourist" in (tmp_path / "history.svg").read_text("utf-8")
    assert markdown.escape("![a](http://b)\n`c`") == r"!\[a\](http\://b) \`c\`"
    assert latex.escape("[a]--^^5c") == r"{[}a{]}-{}-\textasciicircum{}\textasciicircum{}5c"


def test_a_full_disk_leaves_the_earlier_write_up_whole(tmp_path, monkeypatch):
    folder.write_study(tmp_path, *study(tmp_path, systems=["svm"])[:2])
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    plan, speakers, _ = study(tmp_path, systems=["cnn_best"])
    atomic_file = files.atomic_file

    def fills_up(path):
        if path.name == "results.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        return atomic_file(path)

    monkeypatch.setattr(files, "atomic_file", fills_up)
    with pytest.raises(InputError, match="No space left"):
        folder.write_study(tmp_path, plan, speakers)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


@pytest.fixture
def workplace(tmp_path):
    """A folder with the corpus in `data`, and someone else's `site/index.html`."""
    for name in ("data", "site"):
        (tmp_path / name).mkdir()
    (tmp_path / "site" / "index.html").write_text("mine")
    for name, split in CORPUS.splits.items():
        rows = [{"dialogue": d.name, **u._asdict()} for d in split for u in d]
        (tmp_path / "data" / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path


def reproduce(workplace, *flags, without=()):
    """Runs the command, with the modules named in `without` made impossible to import."""
    code = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({without!r})); "
        "runpy.run_module('dstc5_slu.reproduce', run_name='__main__', alter_sys=True)"
    )
    command = [sys.executable, "-c", code, "--data=data", "--output_dir=out", *flags]
    return subprocess.run(command, cwd=workplace, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--seeds=0", "--seeds=0"),
        ("--histories=1-10", "Write 1,2,3"),
        ("--systems=bert", "Choose from: svm"),
        ("--speakers=driver", '"driver"'),
        ("--vectors=missing.bin", "missing.bin: no such file"),
        ("--output_dir=site", "is not a study's"),
    ],
)
def test_bad_input_gets_one_line_before_anything_heavy(workplace, flag, message):
    done = reproduce(workplace, flag, without=("tensorflow", "matplotlib"))
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert not (workplace / "out").exists()


def test_the_command_trains_and_then_writes_up_again_without_tensorflow(workplace):
    flags = ["--systems=svm,cnn_best,cnn_ridge", "--speakers=guide", "--seeds=1", "--max_epochs=1"]
    flags += ["--embedding_size=4", "--filters=2"]
    done = reproduce(workplace, *flags)
    assert (done.returncode, done.stderr) == (0, "")
    first = (workplace / "out" / "results.json").read_text()
    rows = json.loads(first)
    assert [row["system"] for row in rows] == ["svm", "cnn_ridge", "cnn_best"]
    assert rows[0]["f1"] == 1  # the guide's two utterances share no word
    assert rows[2]["runs"][0]["predicted"] == 12
    assert [path.suffix for path in (workplace / "out" / "networks").iterdir()] == [".json"] * 2
    assert reproduce(workplace, *flags, without=("tensorflow",)).returncode == 0
    assert (workplace / "out" / "results.json").read_text() == first
