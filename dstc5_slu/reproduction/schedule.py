"""Trains whatever the cache lacks, in an order that settles the history length first."""

from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from dstc5_slu.config import Config
from dstc5_slu.reproduction.cache import Cache
from dstc5_slu.reproduction.plan import POOLED, Plan
from dstc5_slu.reproduction.systems import HEADLINE


def chosen_history(plan: Plan, cache: Cache, speaker: str | None) -> int:
    """Returns the length with the best dev F1, the shortest among equals.

    Until the sweep is complete, that is only a stand-in by which to count the networks.
    """
    sweep = plan.sweep(speaker)
    if not sweep or not all(map(cache.has, sweep)):
        return plan.histories[0]
    return max(sweep, key=lambda config: cache.outcome(config).dev[HEADLINE].f1).history


def train_missing(
    plan: Plan, cache: Cache, train: Callable[[Config], object], log: Callable[[str], object]
) -> None:
    """Calls `train`, which saves in the cache, once for each network that is not there."""
    needed = _needed(plan, cache)
    seconds = {config: cache.outcome(config).seconds for config in filter(cache.has, needed)}
    log(f"Networks: {len(needed)}, of which {len(seconds)} are already in {cache.folder}.")
    while waiting := [config for config in needed if config not in seconds]:
        config = waiting[0]
        # Two names for one vector file share their results.
        if not cache.has(config):
            count = f"{len(needed) - len(waiting) + 1}/{len(needed)}"
            log(f"[{count}] {_describe(config)}{_time_left(waiting, seconds)}")
            train(config)
        seconds[config] = cache.outcome(config).seconds
        if config in plan.sweep(config.speaker):
            needed = _needed(plan, cache)


def _needed(plan: Plan, cache: Cache) -> list[Config]:
    return [
        config
        for speaker in plan.systems
        for config in plan.everything(speaker, chosen_history(plan, cache, speaker))
    ]


def _describe(config: Config) -> str:
    vectors = f", {Path(config.vectors).name}" if config.vectors else ""
    network = f"{config.model}, history {config.history}, seed {config.seed}{vectors}"
    return f"{config.speaker or POOLED}: {network}"


def _time_left(waiting: list[Config], seconds: dict[Config, float]) -> str:
    """Expects of each network the mean time of its model so far, or else of all models."""
    if not seconds:
        return ""
    left = sum(
        fmean([s for done, s in seconds.items() if done.model == config.model] or seconds.values())
        for config in waiting
    )
    hours, minutes = divmod(max(round(left / 60), 1), 60)
    return f" (about {f'{hours} h ' if hours else ''}{minutes} min left)"
