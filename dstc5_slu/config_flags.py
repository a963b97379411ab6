"""A flag for each setting of `Config`, which stays the one home of defaults and help."""

import dataclasses
from collections.abc import Collection
from typing import Any

from absl import flags

from dstc5_slu.config import MODEL_DEFAULTS, Config
from dstc5_slu.errors import InputError

_DEFINERS: dict[type, Any] = {
    str: flags.DEFINE_string,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    bool: flags.DEFINE_bool,
    tuple: flags.DEFINE_list,
}


def define_config_flags(leave_out: Collection[str] = ()) -> list[flags.FlagHolder[Any]]:
    return [
        _DEFINERS[field.metadata["kind"]](field.name, field.default, _help(field))
        for field in dataclasses.fields(Config)
        if field.name not in leave_out
    ]


def read_config(defined: list[flags.FlagHolder[Any]]) -> Config:
    settings = {flag.name: flag.value for flag in defined}
    if widths := settings.get("filter_widths"):
        if not all(map(str.isdecimal, widths)):
            raise InputError(f"--filter_widths={','.join(widths)} is not allowed. Write 2,3,4.")
        settings["filter_widths"] = tuple(map(int, widths))
    return Config(**settings)


def _help(field: dataclasses.Field[Any]) -> str:
    """Adds the models' defaults: "(default: 3; dialogue 10)"."""
    defaults = {model: each.get(field.name) for model, each in MODEL_DEFAULTS.items()}
    usual = defaults[Config.model]
    if usual is None:
        return str(field.metadata["help"])
    others = [f"{model} {_typed(value)}" for model, value in defaults.items() if value != usual]
    return f"{field.metadata['help']} (default: {'; '.join([_typed(usual), *others])})"


def _typed(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
