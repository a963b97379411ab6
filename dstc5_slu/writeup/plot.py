"""The study's plots of precision, recall and F1 against the history length."""

from dstc5_slu.pages.charts import Line, Panel
from dstc5_slu.reproduction.results import Results
from dstc5_slu.writeup.figures import MEASURES


def history_panels(speakers: list[Results], split: str) -> list[list[Panel]]:
    """Returns a row of panels for each speaker who has a sweep."""
    return [[_panel(each, m, split) for m in MEASURES] for each in speakers if each.sweep]


def _panel(results: Results, measure: str, split: str) -> Panel:
    points = results.sweep.values()
    curves = {split: [point.scored for point in points], "dev": [point.dev for point in points]}
    lines = [
        Line(name, list(results.sweep), [getattr(counts, measure) for counts in curve])
        for name, curve in curves.items()
    ]
    title = f"{MEASURES[measure]}, {results.speaker or 'all speakers'}"
    return Panel(title, "history length L", lines, chosen_x=results.history, legend=True)
