"""The hosts that a policy speaks of: `--on` text in which `{subject}` may stand for a value."""

import glob
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from verifleet.errors import UsageError
from verifleet.hosts.selection import Selector, parse_selector
from verifleet.inputs import parse_conditions
from verifleet.results.evidence import Match
from verifleet.results.records import Attempt
from verifleet_agent.contract.conditions import Condition, Term, alternatives, either, truth
from verifleet_agent.contract.facts import Facts

SUBJECT = "{subject}"

_COMPARISON = re.compile(r"([^\s!=<>]+\s*(?:!=|<=|>=|==|=|<|>))\s*(['\"]?)(.*)\2")


@dataclass(frozen=True)
class HostGroup:
    """One entry of `on_each`, or of a waiver's `on`."""

    selector: Selector
    tied_to: tuple[str, ...] = ()  # the facts that must equal the subject

    def __str__(self) -> str:
        return self.selector.text or "any host"

    def matches(self, host: str, tags: Iterable[str], facts: Facts) -> Match:
        """A fact that was not probed is not the same as one that was found to be null."""
        holds = self.selector.admits(host, tags) and truth(self.selector.conditions, facts)
        return Match.UNKNOWN if holds is None else Match.YES if holds else Match.NO

    def match(self, attempt: Attempt) -> Match:
        return self.matches(attempt.host, attempt.tags, attempt.facts)

    @property
    def on(self) -> str:
        """As `--on` takes it, less any condition whose value that cannot spell; empty for all hosts."""
        tags = (f"@{tag}" for tag in self.selector.tags)
        return ", ".join(
            filter(None, (*self.selector.names, *tags, *map(_spelled, self.selector.conditions)))
        )


ANY_HOST = HostGroup(Selector(""))


def parse_entry(text: str, host_names: Collection[str], subject: str, where: str) -> HostGroup:
    """The text is split into terms before the subject goes in, so no subject can change its meaning."""
    if text in host_names:
        return HostGroup(parse_selector(text, host_names, where))
    if other := re.search(r"\{[^{}]*\}", text.replace(SUBJECT, "")):
        raise UsageError(f"{where}: unknown placeholder {other[0]}", f"The only one is {SUBJECT}.")
    names: list[str] = []
    tags: list[str] = []
    conditions: list[Condition] = []
    tied_to: list[str] = []
    for term in map(str.strip, text.split(",")):
        if SUBJECT not in term:
            plain = parse_selector(term, host_names, where)
            names += plain.names
            tags += plain.tags
            conditions += plain.conditions
        elif re.search("[!=<>|]", term):
            terms = [_with_subject(part, subject, where) for part in alternatives(term)]
            conditions.append(either(terms))
            # With a way round it, a comparison ties nothing to the subject.
            tied_to += [terms[0].fact] if len(terms) == 1 and terms[0].operator == "=" else []
        elif term.startswith("@"):
            tags.append(term[1:].replace(SUBJECT, subject))
        else:
            names.append(term.replace(SUBJECT, glob.escape(subject)))
    selector = Selector(text.replace(SUBJECT, subject), tuple(names), tuple(tags), tuple(conditions))
    return HostGroup(selector, tuple(tied_to))


def _with_subject(text: str, subject: str, where: str) -> Term:
    if SUBJECT not in text:
        return parse_conditions(text, where)[0].terms[0]
    if not (comparison := _COMPARISON.fullmatch(text)):
        raise UsageError(f"{where}: cannot read {text!r}", f"Write FACT={SUBJECT}.")
    value = comparison[3].replace(SUBJECT, subject)
    stand_in = re.sub("[,|\n]", "_", value)  # as fit or unfit for the fact as the value, and it parses
    (condition,) = parse_conditions(f'{comparison[1]}"{stand_in}"', where)
    return replace(condition.terms[0], operand=value)


def _spelled(condition: Condition) -> str | None:
    if any(re.search(r"""[,\n]|["']\s*\|""", term.operand) for term in condition.terms):
        return None
    return " | ".join(map(_quoted_if_need_be, condition.terms))


def _quoted_if_need_be(term: Term) -> str:
    bare = re.fullmatch(r"""([^\s!=<>'"](.*\S)?)?""", term.operand)
    return str(term) if bare else f'{term.fact}{term.operator}"{term.operand}"'
