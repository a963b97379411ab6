"""Means and spreads over seeds, and the records of `results.json`."""

import dataclasses
from statistics import fmean, stdev
from typing import Any

from dstc5_slu.reproduction import published
from dstc5_slu.reproduction.plan import Plan
from dstc5_slu.reproduction.results import BySeed, Results
from dstc5_slu.reproduction.systems import HEADLINE, SYSTEMS

MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


def mean(runs: BySeed, measure: str) -> float:
    return fmean(getattr(counts, measure) for counts in runs.values())


def spread(runs: BySeed, measure: str) -> float | None:
    """Returns the sample standard deviation, which one run does not have."""
    return stdev(getattr(counts, measure) for counts in runs.values()) if len(runs) > 1 else None


def is_comparable(plan: Plan, speaker: str | None) -> bool:
    """Tells whether the published figures were scored on the same utterances as ours."""
    return plan.corpus.options.use_translation and published.is_challenge_test(plan.corpus, speaker)


def records(plan: Plan, speakers: list[Results]) -> list[dict[str, Any]]:
    """Returns an object for each speaker and system."""
    return [_record(plan, results, name) for results in speakers for name in results.systems]


def _record(plan: Plan, results: Results, name: str) -> dict[str, Any]:
    figures = published.RESULTS.get(results.name, {}).get(name)
    record = {
        "speaker": results.name,
        "system": name,
        "title": SYSTEMS[name].title,
        "split": plan.split,
        "history": results.settings[name].history,
        **_summary(results.systems[name]),
        "published": figures
        and figures._asdict() | {"comparable": is_comparable(plan, results.speaker)},
        "claims": [
            {"claim": claim.title, "baseline": claim.baseline, "verdict": gain.verdict}
            | dataclasses.asdict(gain)
            for claim, gain in results.claims.items()
            if claim.system == name
        ],
    }
    if name == HEADLINE:
        record["by_history"] = [
            {"history": length, "dev": point.dev.to_json(), plan.split: point.scored.to_json()}
            for length, point in results.sweep.items()
        ]
        record["by_vectors"] = [
            {"vectors": path, **_summary(runs)} for path, runs in results.vectors.items()
        ]
    return record


def _summary(runs: BySeed) -> dict[str, Any]:
    return {
        **{measure: mean(runs, measure) for measure in MEASURES},
        **{f"{measure}_sd": spread(runs, measure) for measure in MEASURES},
        "runs": [{"seed": seed, **counts.to_json()} for seed, counts in runs.items()],
    }
