"""Needs that no host of a group can meet, because the group's own conditions rule them out."""

from collections.abc import Iterable, Iterator, Sequence

from verifleet_agent.contract.conditions import Condition, Term, all_hold, parse_size, version_parts
from verifleet_agent.contract.facts import Kind, Value, lookup


def ruled_out(needs: Iterable[Condition], conditions: Sequence[Condition]) -> list[Condition]:
    """Only where that is certain, which takes conditions on the very fact that is needed."""
    return [need for need in needs if all(_is_ruled_out(term, conditions) for term in need.terms)]


def _is_ruled_out(need: Term, conditions: Sequence[Condition]) -> bool:
    on_it = [c for c in conditions if all(term.fact == need.fact for term in c.terms)]
    operands = [term.operand for each in (need, *on_it) for term in each.terms if term.operand]
    values = list(_telling_values(need.fact, operands))
    return bool(on_it and values) and not any(all_hold([need, *on_it], {need.fact: v}) for v in values)


def _telling_values(name: str, operands: Sequence[str]) -> Iterator[Value]:
    """One from each range that the operands mark out. None at all for the kinds that have no such list."""
    fact = lookup(name)
    if fact is None:
        return
    if fact.choices and fact.kind is Kind.TEXT:
        yield from (None, *fact.choices)
    elif fact.kind is Kind.FLAG:
        yield from (None, False, True)
    elif fact.kind is Kind.NUMBER:
        yield from (None, 0, 1)
        yield from (max(0, (parse_size(operand) or 0) + step) for operand in operands for step in (-1, 0, 1))
    elif fact.kind is Kind.VERSION:
        yield from (None, "0")
        for *start, last in map(version_parts, operands):
            yield from (".".join(map(str, [*start, number])) for number in (last, last + 1))
