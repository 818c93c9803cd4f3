"""The templates of the reports, and of the marking page, which shares their parts."""

import functools

import jinja2

from mercer.base.sanitise import printable
from mercer.base.text import points_text
from mercer.reports import markup
from mercer.reports.similar import pieces


def render(template: str, package: str = "mercer.reports", **values: object) -> str:
    return printable(_environment(package).get_template(f"{template}.html").render(values))


@functools.cache
def _environment(package: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader("mercer.reports")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"maths": markup.maths, "ticks": markup.ticks, "finding": markup.finding, "pieces": pieces}
    environment.filters["points"] = lambda points: points_text(points) or "–"
    return environment
