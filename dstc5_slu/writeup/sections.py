"""What the write-up says: the study's results as sections and tables."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from dstc5_slu.config import Config
from dstc5_slu.dialogues import Utterance
from dstc5_slu.reproduction import bootstrap, published
from dstc5_slu.reproduction.plan import Plan
from dstc5_slu.reproduction.results import BySeed, Contrast, Results
from dstc5_slu.reproduction.systems import HEADLINE, SYSTEMS
from dstc5_slu.writeup.corpus_section import corpus_section
from dstc5_slu.writeup.document import Cell, Document, Section, Table
from dstc5_slu.writeup.figures import MEASURES, is_comparable, mean, spread

_Rows = list[list[str | Cell]]
_PUBLISHED = ["P", "R", "F1"]
_LONGEST_TEXT = 300


def write_up(plan: Plan, speakers: list[Results]) -> Document:
    corpus = plan.corpus
    name = "the bundled sample" if corpus.is_sample or not corpus.path else corpus.path.name
    sections = [
        corpus_section(plan),
        results_section(plan, speakers),
        claims_section(speakers),
        _history(plan, speakers),
        _vectors(speakers),
        _examples(speakers),
    ]
    return Document(
        f"The speech-act study on {'DSTC5' if corpus.is_dstc5 else name}",
        _method(plan),
        [section for section in sections if any(table.rows for table in section.tables)],
    )


def results_section(plan: Plan, speakers: list[Results]) -> Section:
    text = f"Micro-averaged over labels on the {plan.split} split."
    if len(plan.seeds) > 1:
        text += f" Mean ± standard deviation over {len(plan.seeds)} seeds; an SVM is fitted once."
    tables = [_results_table(plan, results) for results in speakers]
    if not any(results.name in published.RESULTS for results in speakers):
        tables.append(_published_table())
    warnings = []
    if not all(is_comparable(plan, results.speaker) for results in speakers):
        warnings.append(
            "The published figures are for the TourSG test set of DSTC5, in translation and by "
            "speaker. They are not comparable with scores on any other data."
        )
    return Section("Results", text, tables, warnings)


def claims_section(speakers: list[Results]) -> Section:
    header = ["Claim", "System", "Against", "Verdict", "F1 gain", "95% interval"]
    tables = []
    for results in speakers:
        rows: _Rows = [
            [
                claim.title,
                SYSTEMS[claim.system].title,
                SYSTEMS[claim.baseline].title,
                Cell([gain.verdict], strong=gain.verdict == "held"),
                f"{gain.f1:+.4f}",
                f"{gain.low:+.4f} to {gain.high:+.4f}",
            ]
            for claim, gain in results.claims.items()
        ]
        if rows:
            dialogues = next(iter(results.claims.values())).dialogues
            tables.append(Table(f"{_speaker(results)} ({dialogues:,} dialogues)", header, rows, 4))
    text = (
        f"A paired bootstrap of the mean F1 over seeds, with {bootstrap.RESAMPLES:,} resamples of "
        "whole dialogues. A claim held if its interval lies above zero. The interval covers the "
        "choice of dialogues and not of seeds, and is too narrow where dialogues are few."
    )
    return Section("Claims", text, tables)


def _method(plan: Plan) -> str:
    changed = [
        f"{field.name} {getattr(plan.base, field.name)}"
        for field in dataclasses.fields(Config)
        if getattr(plan.base, field.name) != field.default
    ]
    return (
        f"Data: {plan.corpus.description}. "
        f"Word vectors: {Path(plan.vectors[0]).name if plan.vectors else 'random'}. "
        f"Seeds: {', '.join(map(str, plan.seeds))}. "
        f"Changed from the defaults: {', '.join(changed) or 'nothing'}."
    )


def _results_table(plan: Plan, results: Results) -> Table:
    ours = _score_cells(results.systems)
    rows: _Rows = [
        [SYSTEMS[name].title, str(results.settings[name].history), *cells]
        for name, cells in ours.items()
    ]
    header = ["System", "History", *MEASURES.values()]
    if results.name not in published.RESULTS:
        return Table(_speaker(results), header, rows)
    for row, name in zip(rows, ours, strict=True):
        row += _published_cells(published.RESULTS[results.name].get(name))
    for team, figures in published.TEAMS[results.name].items():
        rows.append([team, *[""] * (len(header) - 1), *_published_cells(figures)])
    caveat = "" if is_comparable(plan, results.speaker) else " (published figures not comparable)"
    return Table(
        _speaker(results) + caveat,
        header + [f"Published {measure}" for measure in _PUBLISHED],
        rows,
        published_from=len(header),
        note=published.ERRATA.get(results.name, ""),
    )


def _published_table() -> Table:
    by_title: dict[str, list[str | Cell]] = {}
    for speaker in published.SPEAKERS:
        titled = {SYSTEMS[name].title: each for name, each in published.RESULTS[speaker].items()}
        for title, figures in (titled | published.TEAMS[speaker]).items():
            by_title.setdefault(title, [title]).extend(_published_cells(figures))
    header = [f"{who.title()} {measure}" for who in published.SPEAKERS for measure in _PUBLISHED]
    return Table(
        "Published on TourSG (not comparable)",
        ["System", *header],
        list(by_title.values()),
        published_from=1,
        note=published.ERRATA["guide"],
    )


def _history(plan: Plan, speakers: list[Results]) -> Section:
    header = [f"{plan.split.title()} {name}" for name in ("precision", "recall", "F1")]
    tables = []
    for results in speakers:
        rows: _Rows = []
        for length, (dev, scored) in results.sweep.items():
            figures = (dev.f1, scored.precision, scored.recall, scored.f1)
            texts = [str(length), *(f"{figure:.4f}" for figure in figures)]
            rows.append([Cell([text], strong=length == results.history) for text in texts])
        caption = f"{_speaker(results)} (L = {results.history})"
        tables.append(Table(caption, ["L", "Dev F1", *header], rows))
    text = (
        f"{SYSTEMS[HEADLINE].title}, reading the previous L utterances, with the first seed. "
        "The best dev F1 chooses L, which is dashed in the plot; the other seeds train only there."
    )
    return Section("History length", text, tables, has_plot=True)


def _vectors(speakers: list[Results]) -> Section:
    tables = [
        Table(
            _speaker(results),
            ["File", *MEASURES.values()],
            [[path, *cells] for path, cells in _score_cells(results.vectors).items()],
        )
        for results in speakers
    ]
    text = f"{SYSTEMS[HEADLINE].title}, at the history length chosen with the first file."
    return Section("Word vectors", text, tables)


def _examples(speakers: list[Results]) -> Section:
    text = (
        "Utterances that the CNN gets wrong and the CNN-LSTM gets right, both giving their best "
        "label, with the first seed. They are evenly spaced through all such cases."
    )
    tables = [_example_table(_speaker(each), each.contrast) for each in speakers if each.contrast]
    return Section("Where context helps", text, tables)


def _example_table(caption: str, contrast: Contrast) -> Table:
    rows: _Rows = [
        [
            Cell([_said(earlier) for earlier in context] or ["(none)"]),
            Cell([_said(utterance)], strong=True),
            ", ".join(cnn),
            ", ".join(utterance.labels or ()),
        ]
        for context, utterance, cnn in contrast.examples
    ]
    header = ["Context", "Utterance", "CNN", "CNN-LSTM, gold"]
    note = (
        f"Only the CNN-LSTM is right on {contrast.mended:,}, only the CNN on {contrast.broken:,}."
    )
    return Table(caption, header, rows, len(header), is_prose=True, note=note)


def _score_cells(by_name: dict[str, BySeed]) -> dict[str, list[Cell]]:
    """Returns each row's precision, recall and F1, with the best F1 in bold."""
    best = max((mean(runs, "f1") for runs in by_name.values()), default=0)
    return {
        name: [Cell([_figure(runs, m)], m == "f1" and mean(runs, m) == best) for m in MEASURES]
        for name, runs in by_name.items()
    }


def _figure(runs: BySeed, measure: str) -> str:
    deviation = spread(runs, measure)
    return f"{mean(runs, measure):.4f}" + ("" if deviation is None else f" ± {deviation:.4f}")


def _published_cells(figures: Sequence[float] | None) -> list[str]:
    return [f"{figure:.4f}" for figure in figures] if figures else [""] * len(_PUBLISHED)


def _speaker(results: Results) -> str:
    return f"Speaker: {results.speaker}" if results.speaker else "All speakers"


def _said(utterance: Utterance) -> str:
    text = utterance.text[:_LONGEST_TEXT] + "..." * (len(utterance.text) > _LONGEST_TEXT)
    return f"{utterance.speaker}: {text}" if utterance.speaker else text
