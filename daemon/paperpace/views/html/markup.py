"""HTML in which every plain string is text."""

from html import escape

_VOID = {"input", "link", "meta"}


class Html(str):
    """Markup, which is trusted. Any other string is escaped."""


def join(*parts: str | None) -> Html:
    """Put markup and text side by side, leaving out None."""
    return Html("".join(p if isinstance(p, Html) else escape(p) for p in parts if p))


def tag(name: str, /, *children: str | None, **attributes: str | None) -> Html:
    """Make an element. `class_` stands for `class`, and `data_x` for `data-x`.

    >>> tag("p", "a < b", tag("b", "!"), class_="note")
    '<p class="note">a &lt; b<b>!</b></p>'
    """
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{pairs}>" + ("" if name in _VOID else f"{join(*children)}</{name}>"))
