"""The Jinja templates of templates/."""

from __future__ import annotations

import functools
from importlib import resources

import jinja2

from mcucc.emit import literals


def fill(template: str, **values: object) -> str:
    """`template` is a path in templates/, without its `.j2`."""
    return _environment().get_template(f"{template}.j2").render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    folder = resources.files("mcucc.templates")
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: folder.joinpath(name).read_text(encoding="utf-8")),
        autoescape=jinja2.select_autoescape(("html.j2", "svg.j2", "pdsc.j2"), default_for_string=False),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"comment": literals.comment, "c_string": literals.string, "number": literals.number}
    return environment
