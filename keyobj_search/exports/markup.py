"""Fills the templates of the XML and HTML formats. Every value is escaped."""

from datetime import UTC, datetime
from pathlib import Path

import jinja2

from keyobj_search.exports.events import Edit
from keyobj_search.hits import clock
from keyobj_search.text import counted, printable

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    finalize=lambda value: printable(value) if type(value) is str else value,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"clock": clock, "counted": counted}


def render(template: str, edit: Edit, path: Path, **values: object) -> None:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    path.write_text(_TEMPLATES.get_template(template).render(edit=edit, now=now, **values), encoding="utf-8")
