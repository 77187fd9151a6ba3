"""The one language of needs, `--on` and policies.

A term is `FACT`, `!FACT` or `FACT OP VALUE`. `|` joins terms as "or", and a comma joins those as "and".
"""

from __future__ import annotations

import operator
import re
from typing import Any, Callable, Iterable, Sequence, Union

from verifleet_agent.contract import releases
from verifleet_agent.contract.facts import CONFIG, FACTS, Fact, Facts, Kind, Value, lookup
from verifleet_agent.contract.records import dataclass

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_FORM = r"(!?)\s*([^\s!=<>]+)\s*(?:(!=|<=|>=|==|=|<|>)\s*([^\s!=<>].*))?"
_ALTERNATIVE = r"""([^|=<>]*[=<>]+\s*(?:".*?"|'.*?')\s*|[^|]*)\|"""
_BARE_VALUE = r"[^\s!=<>|][^|]*(?<!\s)"  # any other is read back only from within quotes
_SIZE = r"(?i)([0-9]{1,30})(?:\.([0-9]{1,30}))?\s*(?:([kmgt])(i?b?)|b|bytes)?"
_VERSION = r"[0-9]{1,9}(?:\.[0-9]{1,9})*"
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


class ConditionError(ValueError):
    """A condition that cannot be read. The text gives the cause and the next step."""


@dataclass(frozen=True)
class Term:
    fact: str
    operator: str  # "" for FACT, "!" for !FACT
    operand: str = ""

    def __str__(self) -> str:
        if self.operator in ("", "!"):
            return self.operator + self.fact
        is_bare = re.fullmatch(_BARE_VALUE, self.operand) and not _is_quoted(self.operand)
        return self.fact + self.operator + (self.operand if is_bare else f'"{self.operand}"')

    @property
    def terms(self) -> tuple[Term, ...]:
        return (self,)

    def holds(self, facts: Facts) -> bool:
        value, fact = facts.get(self.fact), _known(self.fact)
        if self.fact not in facts and fact.may_be_unknown:
            return False
        if self.operator in ("", "!"):
            is_zero = fact.kind is Kind.SETTING and value == "0"
            return (bool(value) and not is_zero) == (self.operator == "")
        if fact.kind is Kind.SETTING:
            sides = self._sides_of_setting(value)
        else:
            sides = None if value is None else self._sides(value)
        return sides is not None and _OPERATORS[self.operator](*sides)

    def _sides_of_setting(self, value: Value) -> tuple[object, object] | None:
        """Null is a setting that is known not to exist, which Kconfig spells n."""
        if self.operator in ("=", "!="):
            if isinstance(value, int):
                return value, _number(self.operand)
            return "n" if value is None and self.fact.startswith(CONFIG) else value, self.operand
        numbers = _number(str(value)), _number(self.operand)
        if None not in numbers:
            return numbers
        return _versions(str(value), self.operand) if re.fullmatch(_VERSION, self.operand) else None

    def _sides(self, value: Value) -> tuple[object, object] | None:
        """The fact and the operand in a form that compares; None if the fact is not of its own kind."""
        kind = _known(self.fact).kind
        if kind is Kind.FLAG:
            return (value, _FLAGS[self.operand.lower()]) if isinstance(value, bool) else None
        if kind is Kind.NUMBER:
            return (value, parse_size(self.operand)) if type(value) is int else None
        if kind is Kind.LIST:
            return (self.operand in value, True) if isinstance(value, list) else None
        if kind is Kind.RELEASE and self.operator not in ("=", "!="):
            order = releases.compare(str(value), self.operand)
            return None if order is None else (order, 0)
        if kind is Kind.VERSION:
            return _versions(str(value), self.operand)
        return value, self.operand


@dataclass(frozen=True)
class Either:
    terms: tuple[Term, ...]

    def __str__(self) -> str:
        return " | ".join(map(str, self.terms))

    def holds(self, facts: Facts) -> bool:
        return any(term.holds(facts) for term in self.terms)


Condition = Union[Term, Either]


def parse(text: str) -> tuple[Condition, ...]:
    """All the conditions in `text`; they must hold together."""
    return tuple(either([_parse_term(term) for term in alternatives(part)]) for part in text.split(","))


def alternatives(text: str) -> list[str]:
    """What stands between the bars. A bar within quotes is part of a value."""
    return [part.strip() for part in re.findall(_ALTERNATIVE, text + "|")]


def either(terms: Sequence[Term]) -> Condition:
    return terms[0] if len(terms) == 1 else Either(tuple(terms))


def parse_all(texts: Iterable[str]) -> tuple[Condition, ...]:
    return tuple(condition for text in texts for condition in parse(text))


def all_hold(conditions: Iterable[Condition], facts: Facts) -> bool:
    return all(condition.holds(facts) for condition in conditions)


def truth(conditions: Iterable[Condition], facts: Facts) -> bool | None:
    """Whether all hold, or None if that hangs on a fact which is not among these."""
    answers = [[t.holds(facts) if t.fact in facts else None for t in each.terms] for each in conditions]
    if any(set(terms) == {False} for terms in answers):
        return False
    return all(True in terms for terms in answers) or None


def facts_in(conditions: Iterable[Condition]) -> list[str]:
    return sorted({term.fact for condition in conditions for term in condition.terms})


def parse_size(text: str) -> int | None:
    """K, Ki and KiB are 1024; KB is 1000. Likewise M, G and T."""
    match = re.fullmatch(_SIZE, text.strip())
    if not match:
        return None
    whole, fraction, prefix, suffix = match.groups("")
    unit: int = (1000 if suffix.lower() == "b" else 1024) ** " kmgt".index(prefix.lower() or " ")
    scale: int = 10 ** len(fraction)
    return int(whole + fraction) * unit // scale


def version_parts(text: str) -> tuple[int, ...]:
    """The leading numbers: (6, 12, 34) for `6.12.34+rpt`; empty if there are none."""
    match = re.match(_VERSION, text)
    return tuple(map(int, match.group().split("."))) if match else ()


def _versions(value: str, operand: str) -> tuple[object, object] | None:
    """Only as many parts as the operand gives, so that 6.12.117 is 6.12."""
    seen, wanted = version_parts(value), version_parts(operand)
    return ((seen + (0,) * len(wanted))[: len(wanted)], wanted) if seen else None


def _number(text: str) -> int | None:
    """With a dot and no unit it is a version: 1.10 comes after 1.9."""
    if re.fullmatch("-?[0-9]{1,30}", text):
        return int(text)
    return None if re.fullmatch(_VERSION, text) else parse_size(text)


def _parse_term(text: str) -> Term:
    match = re.fullmatch(_FORM, text)
    if not match or (match.group(1) and match.group(3)):
        raise ConditionError(
            f"cannot read the condition {text!r}. Write FACT, !FACT or FACT OP VALUE, such as swap.bytes>0."
        )
    negation, name, sign, operand = match.groups("")
    if _is_quoted(operand):
        operand = operand[1:-1]
    fact = _known(name)
    condition = Term(name, negation or sign.replace("==", "="), operand)
    if sign:
        _check_comparison(condition, fact)
    return condition


def _is_quoted(text: str) -> bool:
    return len(text) > 1 and text[0] == text[-1] and text[0] in "'\""


def _known(name: str) -> Fact:
    fact = lookup(name)
    if fact is None:
        import difflib

        _, prefix, option = name.partition("CONFIG_")
        nearest = [CONFIG + option] if prefix else difflib.get_close_matches(name, FACTS, n=1, cutoff=0.5)
        hint = f"Did you mean {nearest[0]!r}?" if nearest else "`verifleet probe --all` shows the facts."
        raise ConditionError(f"unknown fact {name!r}. {hint}")
    return fact


def _check_comparison(condition: Term, fact: Fact) -> None:
    operand, ordered = condition.operand, condition.operator not in ("=", "!=")
    if ordered and fact.kind in (Kind.FLAG, Kind.TEXT, Kind.LIST):
        raise ConditionError(f"{str(condition)!r}: {condition.fact} has no order. Use = or !=.")
    if fact.choices and operand not in fact.choices:
        raise ConditionError(f"{condition.fact} is never {operand!r}. Choose from {', '.join(fact.choices)}.")
    readable = {
        Kind.FLAG: operand.lower() in _FLAGS,
        Kind.NUMBER: parse_size(operand) is not None,
        Kind.VERSION: re.fullmatch(_VERSION, operand) is not None,
        Kind.RELEASE: not ordered or bool(version_parts(operand)),
        Kind.SETTING: not ordered or _number(operand) is not None or bool(re.fullmatch(_VERSION, operand)),
    }
    if not readable.get(fact.kind, True):
        raise ConditionError(f"cannot compare {condition.fact} with {operand!r}. Give {fact.kind.value}.")
