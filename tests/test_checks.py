"""Corpus statistics, findings, and the command that prints them."""

import subprocess
import sys

from dstc5_slu.checks import Finding, Statistics, findings, statistics
from dstc5_slu.corpora import Corpus
from dstc5_slu.dialogues import Dialogue, Utterance


def dialogue(name, *utterances):
    return Dialogue(name, [Utterance(*each) for each in utterances])


TRAIN = dialogue("t", *[("Guide", f"question {n}", ("ask",)) for n in range(5)])
DEV = dialogue("d", ("Guide", "another", ("ask",)))


def cases(train=(), test=(), speaker=None):
    corpus = Corpus([TRAIN, *train], [DEV], list(test))
    return {finding.problem: finding.cases for finding in findings(corpus, speaker)}


def test_statistics_count_the_speakers_labelled_utterances():
    dialogues = [
        dialogue("1", ("Guide", "a", ("x", "y")), ("Tourist", "b", ("z",)), ("GUIDE", "c", ())),
        dialogue("2", ("Tourist", "d", ("x", "z")), ("Guide", "not labelled", None)),
    ]
    assert statistics(dialogues) == Statistics(2, 4, 3, 1.25)
    assert statistics(iter(dialogues), "guide") == Statistics(1, 2, 2, 1.0)
    assert statistics(dialogues, "nobody") == Statistics(0, 0, 0, 0.0)


def test_sound_data_has_no_findings_even_where_names_repeat():
    assert cases(test=[dialogue("t", ("Guide", "new words", ("ask",)))]) == {}


def test_a_copy_is_found_under_another_name_and_letter_case():
    assert cases(test=[dialogue("copy", ("A", " ANOTHER", ("ask",)))]) == {
        "dialogues whose content is in two splits": ['"d" in dev and "copy" in test']
    }


def test_misspelled_labels_and_speakers_are_found():
    found = cases([dialogue("x", ("Guide.", "a", ("Ask", "say bye", "say_bye", "ask, tell")))])
    assert found["labels that differ only in case or spacing"] == [
        '"Ask" and "ask"',
        '"say bye" and "say_bye"',
    ]
    assert found["labels that look like lists"] == ['"ask, tell"']
    assert found["speakers that differ only in punctuation or spacing"] == ['"guide" and "guide."']


def test_rare_and_unseen_labels_are_counted_for_the_speaker():
    train = [dialogue("x", *[("Tourist", "a", ("thank",))] * 4)]
    test = [dialogue("y", *[("Guide", "b", ("thank",))] * 2)]
    assert cases(train, test) == {"rare labels, with under 5 training utterances": ['"thank" (4)']}
    assert cases(train, test, "guide") == {"labels missing from training": ['"thank" (2 in test)']}


def test_empty_text_and_empty_labels_are_placed():
    assert cases(test=[dialogue("x", ("A", "a", ()), ("A", "", ("ask",)))]) == {
        "utterances with empty text": ['no. 2 of "x" in test'],
        "utterances with an empty set of labels": ['no. 1 of "x" in test'],
    }


def test_a_long_finding_shows_its_first_cases():
    finding = Finding("odd", list("abcdefghijkl"), "Mend them.")
    assert str(finding) == "odd: a; b; c; d; e; f; g; h; i; j; and 2 more. Mend them."


def check_data(*flags, python=()):
    command = [sys.executable, *python, "-m", "dstc5_slu.check_data", *flags]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def test_the_command_reports_without_heavy_imports(tmp_path):
    (tmp_path / "train.csv").write_text("speaker,text,labels\nA,hi,x|y\nB,yo,x\n")
    (tmp_path / "dev.csv").write_text("speaker,text,labels\nA,bye,\x1b[2J\n")
    result = check_data(f"--data={tmp_path}", python=["-X", "importtime"])
    assert result.returncode == 0 and "a folder of tables" in result.stdout
    assert ["train", "(all)", "1", "2", "2", "1.50"] in map(str.split, result.stdout.splitlines())
    assert 'warning: labels missing from training: "\\x1b[2J" (1 in dev)' in result.stdout
    assert "numpy" not in result.stderr and "tensorflow" not in result.stderr


def test_the_command_refuses_bad_input_in_one_line(tmp_path):
    for flag, message in [(f"--data={tmp_path}/none", "no such file"), ("--dat=x", "--help")]:
        result = check_data(flag)
        assert (result.returncode, result.stdout) == (1, "")
        assert message in result.stderr and result.stderr.count("\n") == 1
