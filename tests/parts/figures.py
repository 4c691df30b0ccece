"""Reading charts and tables back out of HTML, without a browser."""

import html
import json
import re

import numpy as np
import pytest


def _titled(document):
    found = re.findall(r'<figure data-key="(.*?)">(.*?)</figure>', document)
    return {html.unescape(title): content for title, content in found}


def _unpacked(value):
    if "packed" not in value:
        return value
    changes = np.array([float(word or "nan") for word in value["packed"].split(" ")])
    return np.where(np.isnan(changes), np.nan, np.nancumsum(changes) * value["step"])


def figures(document):
    """Each chart by its title, with its lines by name. It must be strict JSON."""
    charts = {}
    for title, content in _titled(document).items():
        if found := re.search(r'<line-chart figure="(.*?)">', content):
            source = html.unescape(found[1])
            figure = json.loads(source, parse_constant=pytest.fail, object_hook=_unpacked)
            charts[title] = figure | {"lines": {line["name"]: line for line in figure["lines"]}}
    return charts


def cells(markup):
    """The text of the cells of all tables, by the first cell of the row and by heading."""
    found = {}
    for table in re.findall(r"<table>(.*?)</table>", markup):
        rows = re.findall(r"<tr>(.*?)</tr>", table)
        head, *body = ([text(c) for c in re.findall(r"<t[dh].*?</t[dh]>", row)] for row in rows)
        for name, *row in body:
            found |= {(name, column): cell for column, cell in zip(head[1:], row, strict=True)}
    return found


def heat_maps(document):
    """Each heat map by its title, with its values by row and column."""
    return {
        title: {place: float(cell) if cell else None for place, cell in cells(content).items()}
        for title, content in _titled(document).items()
        if 'class="heat"' in content
    }


def text(document):
    body = document.partition("<script")[0].rpartition("</style>")[2]
    return html.unescape(re.sub(r"<[^>]*>", "", body))
