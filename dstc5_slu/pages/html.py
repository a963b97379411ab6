"""Fills a package's HTML template, in which every value stays text."""

from typing import Any

import jinja2

from dstc5_slu.terminal import printable


def render(package: str, template: str, **values: Any) -> str:
    """Returns a page that needs no other file. It may extend this package's `base.html`."""
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(package), jinja2.PackageLoader("dstc5_slu.pages")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"score": "{:.3f}".format, "thousands": "{:,}".format}
    return environment.get_template(template).render(values)


def _shown(value: Any) -> Any:
    """Escaping leaves in the marks that reorder a line. Markup, a subclass, is the page's own."""
    return printable(value) if type(value) is str else value
