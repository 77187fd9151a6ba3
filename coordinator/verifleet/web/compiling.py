"""How templates print, call and look up. A large run does each a million times, so detours are cut."""

from functools import lru_cache

from jinja2 import nodes
from jinja2.compiler import CodeGenerator, Frame
from markupsafe import Markup, escape

from verifleet.results.text import plain

_SHORT = 256


class Compiler(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Frame | None = None) -> None:
        super().visit_Template(node, frame)
        self.writeline("from operator import call")
        self.writeline(f"from {__name__} import printed as escape")

    def visit_Call(self, node: nodes.Call, frame: Frame, forward_caller: bool = False) -> None:
        """No function of ours takes the context. Asking each one, as Jinja does, costs more than the call."""
        self.write("call(")
        self.visit(node.node, frame)
        self.signature(node, frame, {"caller": "caller"} if forward_caller else None)
        self.write(")")

    def visit_Getattr(self, node: nodes.Getattr, frame: Frame) -> None:
        """As in Python, `a.b` is only ever an attribute, and a key is written `a["b"]`."""
        self.visit(node.node, frame)
        self.write(f".{node.attr}")


def printed(value: object) -> str:
    """All that a template prints: escaped, and such that no host can hide or reorder text."""
    if type(value) is Markup:
        return value
    if isinstance(value, str):
        return _remembered(value) if len(value) < _SHORT else _text(value)
    return str(value) if type(value) in (int, float) else escape(value)


def _text(text: str) -> str:
    return escape(text if text.isprintable() else "\n".join(map(plain, text.split("\n"))))


_remembered = lru_cache(4096, typed=True)(_text)
