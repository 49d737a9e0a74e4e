"""The situation report: one HTML file, with no script and nothing to fetch."""

from collections import Counter
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from crisisflow.models.contract import Model
from crisisflow.triage.situation import Situation


def report_page(situation: Situation, model: Model[Any]) -> bytes:
    rows, first = situation.rows, model.targets[0]
    counts = {}
    for target in model.targets:
        own = Counter(label for row in rows for label in row.labels.get(target.name, []))
        counts[target.name] = own + Counter(situation.unlisted_labels.get(target.name))
    jinja = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters["number"] = "{:,}".format
    page = jinja.get_template("situation.html").render(
        situation=situation,
        posts=situation.unlisted_posts + sum(row.count for row in rows),
        distinct=situation.unlisted + len(rows),
        positive=first.positive,
        sought=counts.pop(first.name)[first.positive] if first.positive else None,
        counts={name: own.most_common() for name, own in counts.items()},
        targets=[target.name for target in model.targets],
    )
    return page.encode(errors="replace")  # Exports can hold half an emoji.
