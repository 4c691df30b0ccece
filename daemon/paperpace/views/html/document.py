"""One HTML file that holds all that it needs, and may load nothing."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

from paperpace.files import TITLE_END
from paperpace.views.html.markup import Html, join, tag

_STATIC = Path(__file__).parent / "static"
_SCRIPTS = (_STATIC / "axes.js", _STATIC / "plot.js", _STATIC / "chart.js")
_STYLES = (_STATIC / "document.css", _STATIC / "tables.css", _STATIC / "chart.css")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"


def document(title: str, *body: str | None, page_script: Path | None = None) -> str:
    """To be saved as UTF-8. With a `page_script`, it may talk to the server that it came from."""
    script = _read(*_SCRIPTS, page_script) if page_script else _read(*_SCRIPTS)
    digest = b64encode(sha256(script.encode()).digest()).decode()
    server = "'self'" if page_script else "'none'"
    policy = f"{_POLICY}; script-src 'sha256-{digest}'; connect-src {server}; form-action {server}"
    head = join(
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title, TITLE_END),
        tag("link", rel="icon", href="data:,"),
        tag("style", _read(*_STYLES)),
    )
    whole = tag("body", tag("main", *body), tag("script", script))
    text = f"<!doctype html>\n{tag('html', tag('head', head), whole, lang='en')}\n"
    return text.encode(errors="replace").decode()  # A file's name need not be valid Unicode.


@cache
def _read(*paths: Path) -> Html:
    return Html("\n".join(path.read_text("utf-8") for path in paths))
