"""Templates, the styles and scripts that go inside each page, and the policy that lets only those run."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache, lru_cache
from importlib import resources
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from verifleet.reports import words
from verifleet.reports.timelines import difference_lines
from verifleet.results import defects
from verifleet.web.compiling import Compiler
from verifleet_agent.contract import needs
from verifleet_agent.contract.verdicts import Verdict

# In a run that is still going, a cell with no answer is shown as queued or running, and filtered as WAITING.
SIGNS: dict[str, str] = {
    Verdict.PASS: "✓",
    Verdict.FAIL: "✕",
    Verdict.BLOCKED: "\N{EN DASH}",
    Verdict.ERROR: "!",
    Verdict.UNREACHABLE: "?",
    "WAITING": "…",
    "queued": "·",
    "running": "…",
}

_RUN_STYLES = ("base", "run", "panel")
_SCRIPTS = ("age", "print")
_RUN_SCRIPTS = (*_SCRIPTS, "dom", "hosts", "table", "grid", "paper", "panel", "page")


class Layout(Enum):
    """The style sheets and the scripts of a kind of page."""

    PLAIN = ("base",), _SCRIPTS
    LIVE = ("base",), (*_SCRIPTS, "dom", "live")
    REPORT = ("base", "report"), _SCRIPTS
    SIGNOFF = ("base", "signoff"), _SCRIPTS
    RUN_FILE = _RUN_STYLES, _RUN_SCRIPTS
    RUN_SERVED = _RUN_STYLES, (*_RUN_SCRIPTS, "live")

    @property
    def style(self) -> Markup:
        return _joined(self.value[0], "css")

    @property
    def script(self) -> Markup:
        return _joined(self.value[1], "js")


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def macro(template: str, name: str) -> Callable[..., str]:
    """For what is drawn thousands of times: calling a macro costs less than rendering a template."""
    found: Callable[..., str] = getattr(_environment().get_template(template).module, name)
    return found


def render_page(template: str, layout: Layout, **values: object) -> str:
    return "".join(page_pieces(template, layout, **values))


def page_pieces(template: str, layout: Layout, **values: object) -> Iterator[str]:
    found = _environment().get_template(template)
    return found.generate(values, layout=layout, content_policy=_policy(layout))


def served_policy() -> str:
    """For the header of every response. Each page narrows it with its own, which a file needs anyway."""
    return f"{_policy(Layout.PLAIN, Layout.LIVE, Layout.REPORT, Layout.RUN_SERVED)}; frame-ancestors 'none'"


def link(verifier: str = "", host: str = "") -> str:
    """To the panel of a verifier, a host, or with both a cell."""
    if not host:
        return f"#verifier={_quoted(verifier)}" if verifier else "#"
    return f"#verifier={_quoted(verifier)}&host={_quoted(host)}" if verifier else f"#host={_quoted(host)}"


@lru_cache(4096)
def _quoted(name: str) -> str:
    return quote(name, safe="/@")


@cache
def _joined(names: tuple[str, ...], suffix: str) -> Markup:
    folder = resources.files("verifleet.web") / "static"
    return Markup("".join((folder / f"{name}.{suffix}").read_text("utf-8") for name in names))


@cache
def _policy(*layouts: Layout) -> str:
    directives = [
        "default-src 'none'",
        f"style-src {' '.join(sorted({_digest(layout.style) for layout in layouts}))}",
        f"script-src {' '.join(sorted({_digest(layout.script) for layout in layouts}))}",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    if any("live" in layout.value[1] for layout in layouts):
        directives.append("connect-src 'self'")
    return "; ".join(directives)


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("verifleet.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # folding constants takes longer than it saves
    )
    environment.code_generator_class = Compiler
    environment.globals.update(
        words=words,
        link=link,
        signs=SIGNS,
        verdicts=list(Verdict),
        show=needs.show,
        defect_in=defects.shown_by,
        remembered=lru_cache(4096, typed=True),
    )
    environment.filters.update(show=needs.show, difference_lines=difference_lines)
    return environment
