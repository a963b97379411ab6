"""Lays a run's evaluation out as one HTML page."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from dstc5_slu.dialogues import Dialogue, Prediction
from dstc5_slu.metrics import Counts, Scores
from dstc5_slu.pages import charts, html
from dstc5_slu.pages.charts import Line, Panel
from dstc5_slu.report.mistakes import Mistake, confusions, find_mistakes
from dstc5_slu.runs import Epoch, Run
from dstc5_slu.terminal import printable

_CONFUSIONS_SHOWN = 15


@dataclass(frozen=True)
class Evaluation:
    run_name: str
    data_name: str
    run: Run
    dialogues: list[Dialogue]
    predictions: list[list[Prediction]]
    scores: Scores
    by_threshold: dict[float, Counts]


def render(evaluation: Evaluation) -> str:
    run, scores = evaluation.run, evaluation.scores
    mistakes = find_mistakes(evaluation.dialogues, evaluation.predictions, run.config.speaker)
    # The page's script knows a label by its place in this order, the commonest first.
    labels = sorted(scores.labels, key=lambda label: -scores.labels[label].gold)
    numbers = {label: number for number, label in enumerate(labels)}
    return html.render(
        "dstc5_slu.report",
        "report.html",
        evaluation=evaluation,
        settings=dataclasses.asdict(run.config),
        numbers=numbers,
        unseen=set(labels) - set(run.labels),
        mistakes=len(mistakes),
        confusions=confusions(mistakes).most_common(_CONFUSIONS_SHOWN),
        learning=run.curve and _chart(_learning_panels(run.curve)),
        tradeoff=_chart(_tradeoff_panels(evaluation.by_threshold, scores.overall)),
        browser=_browser_data(evaluation.dialogues, mistakes, numbers),
    )


def _chart(panels: list[Panel]) -> str:
    return charts.data_url(charts.draw([panels]))


def _learning_panels(curve: list[Epoch]) -> list[Panel]:
    epochs = [epoch.number for epoch in curve]
    kept = max(curve, key=lambda epoch: epoch.dev_f1).number
    values = {"Training loss": [e.loss for e in curve], "Dev F1": [e.dev_f1 for e in curve]}
    return [Panel(name, "epoch", [Line(name, epochs, y)], "", kept) for name, y in values.items()]


def _tradeoff_panels(by_threshold: dict[float, Counts], own: Counts) -> list[Panel]:
    thresholds, counts = list(by_threshold), by_threshold.values()
    precision, recall = [c.precision for c in counts], [c.recall for c in counts]
    curve = [
        Line("one threshold", recall, precision),
        Line("the run's own decision", [own.recall], [own.precision]),
    ]
    measures = [
        Line("precision", thresholds, precision),
        Line("recall", thresholds, recall),
        Line("F1", thresholds, [c.f1 for c in counts]),
    ]
    return [
        Panel("Precision against recall", "recall", curve, "precision", legend=True),
        Panel("By threshold", "threshold", measures, legend=True),
    ]


def _browser_data(
    dialogues: list[Dialogue], mistakes: list[Mistake], numbers: dict[str, int]
) -> dict[str, Any]:
    """Returns rows rather than markup: the script lays out only the errors that are on show."""
    return {
        "labels": list(map(printable, numbers)),
        "dialogues": {
            number: [
                printable(dialogues[number].name),
                [[printable(u.speaker), printable(u.text)] for u in dialogues[number]],
            ]
            for number in dict.fromkeys(mistake.dialogue for mistake in mistakes)
        },
        "errors": [
            [
                each.dialogue,
                each.utterance,
                [numbers[label] for label in each.missed],
                [numbers[label] for label in each.extra],
                [numbers[label] for label in each.prediction.labels],
                [round(score, 2) for score in each.prediction.scores],
            ]
            for each in mistakes
        ],
    }
