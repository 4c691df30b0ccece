"""One HTML file that holds all that it needs, and may load nothing."""

from base64 import b64encode
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path

from paperpace.views.html.markup import Html, join, tag

STATIC = Path(__file__).parent / "static"
# Plotly styles its elements inline.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"


def document(title: str, *body: str | None) -> str:
    """A whole report, to be saved as UTF-8."""
    scripts = [path.read_text("utf-8") for path in (plotly_js(), STATIC / "charts.js")]
    hashes = (f"'sha256-{b64encode(sha256(s.encode()).digest()).decode()}'" for s in scripts)
    return frame(
        title,
        f"{POLICY}; form-action 'none'; script-src {' '.join(hashes)}",
        tag("main", *body),
        *(tag("script", Html(script)) for script in scripts),
    )


def frame(title: str, policy: str, *body: Html) -> str:
    """The head and the theme, around a body that brings its own scripts."""
    head = join(
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · paperpace"),
        tag("link", rel="icon", href="data:,"),
        tag("style", Html((STATIC / "style.css").read_text("utf-8"))),
    )
    page = f"<!doctype html>\n{tag('html', tag('head', head), tag('body', *body), lang='en')}\n"
    return page.encode(errors="replace").decode()  # A file's name need not be valid Unicode.


def plotly_js() -> Path:
    """The script that comes with the plotly package, found without importing it."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
