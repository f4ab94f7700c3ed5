"""Fill in the templates. Every value is escaped for its format unless it is Markup, since programs are untrusted."""

import json
import re
from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from praxis_fuzz import __version__
from praxis_fuzz.findings.story import story_lines
from praxis_fuzz.text import printable

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# Punctuation that means something anywhere; an underscore outside a word; the start of a list; an automatic link.
_MARKDOWN = re.compile(r"[][\\`*~|#$@]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?!\d)|:(?=//)|(?<=www)\.", re.IGNORECASE)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


def render_page(template: str, scripts: Iterable[str] = (), **values: Any) -> str:
    """HTML or SVG. A page's policy lets it run these scripts and load nothing."""
    script = "\n".join(map(asset, scripts))
    allowed = f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src {allowed}"
    return _environment(_page_text, True).get_template(template).render(values, script=Markup(script), policy=policy)


def render_markdown(template: str, **values: Any) -> str:
    return _environment(_markdown_text, False).get_template(template).render(values)


def asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath("templates", name).read_text("utf-8"))


@cache
def _environment(finalize: Callable[[object], object], autoescape: bool) -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=autoescape,
        finalize=finalize,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"n": "{:,}".format, "signed": "{:+,}".format, "fenced": _fenced, "value": _value}
    environment.globals |= {"asset": asset, "story_lines": story_lines, "version": __version__}
    return environment


def _page_text(value: object) -> object:
    return value if isinstance(value, Markup) else printable(str(value))


def _markdown_text(value: object) -> object:
    if isinstance(value, Markup):
        return value
    text = _MARKDOWN.sub(r"\\\g<0>", printable(str(value)).strip())
    return _NUMBERED.sub(r"\1\\\2", text).translate(_ENTITIES)


def _fenced(lines: Iterable[str]) -> Markup:
    """A code block whose fence is longer than any in it."""
    text = "\n".join(map(printable, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Markup(f"{fence}text\n{text}\n{fence}")


def _value(value: object) -> str:
    """A decoded argument or field."""
    if type(value) is int:
        return f"{value:,}"
    text = value if isinstance(value, str) else "none" if value is None else json.dumps(value, default=str)
    return text if len(text) <= 200 else text[:199] + "…"
