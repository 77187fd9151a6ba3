"""All that a decision depends on. `signoff` gathers it from the store, and `verify` from a bundle."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from verifleet.policy.entries import HostGroup
from verifleet.policy.file import Policy
from verifleet.policy.names import matches_case
from verifleet.results.evidence import Match
from verifleet.results.records import Attempt
from verifleet_agent.contract.conditions import Condition
from verifleet_agent.contract.messages import Artifact
from verifleet_agent.contract.verdicts import Verdict

# Coordinators that share a database may differ by this much. Evidence from further ahead has no known age.
_CLOCK_SKEW_SECONDS = 300


@dataclass(frozen=True, slots=True)
class Wanted:
    """A verifier that one of the policy's patterns names, as it was at the time of the decision."""

    name: str
    digest: str
    claim: str = ""
    cases: str | None = None  # a glob, if only some of a suite's cases are wanted
    argument: str | None = None  # what `run` must be given, if the name will not do
    needs: tuple[Condition, ...] = field(default=(), compare=False)  # for advice only, so not in bundles

    def includes(self, case: str) -> bool:
        """`case` is a row's whole name, SUITE/CASE."""
        return self.cases is None or matches_case(case[len(self.name) + 1 :], self.cases)


@dataclass(frozen=True)
class Basis:
    policy: Policy
    wanted: Mapping[str, tuple[Wanted, ...]]  # by pattern
    attempts: tuple[Attempt, ...]  # by id
    now: datetime
    artifacts: tuple[Artifact, ...] = ()  # those that the subject is bound to

    @property
    def lacks_an_artifact(self) -> bool:
        return self.policy.require_artifact and not self.artifacts

    def has_the_bytes(self, attempt: Attempt) -> bool:
        return not self.lacks_an_artifact and attempt.is_about(self.artifacts)

    def required(self) -> Iterator[tuple[Wanted, list[str], tuple[HostGroup, ...]]]:
        """Each verifier that is asked for, with the rows that it must prove and the hosts for them."""
        for requirement in self.policy.requirements:
            for pattern in requirement.patterns:
                for wanted in self.wanted[pattern]:
                    yield wanted, self._rows(wanted, requirement.on_each), requirement.on_each

    def of_row(self, name: str) -> list[Attempt]:
        return self._by_row.get(name, [])

    def cases_of(self, suite: str) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.suite == suite]

    def is_fresh(self, attempt: Attempt) -> bool:
        max_age = self.policy.max_age
        return max_age is None or -_CLOCK_SKEW_SECONDS <= (self.now - attempt.at).total_seconds() <= max_age

    def _rows(self, wanted: Wanted, groups: Sequence[HostGroup]) -> list[str]:
        """A suite's cases are those that this version of it reported on any of the requirement's hosts."""
        reported = dict.fromkeys(
            case.verifier
            for case in self.cases_of(wanted.name)
            if case.digest == wanted.digest
            and (wanted.cases is not None or not self._is_told_by_its_test(case))
            and (self.policy.allow_imported or not case.imported)
            and any(group.match(case) is not Match.NO for group in groups)
        )
        if wanted.cases is None:
            return [wanted.name, *reported]
        return list(filter(wanted.includes, reported)) or [f"{wanted.name}/{wanted.cases}"]

    def _is_told_by_its_test(self, case: Attempt) -> bool:
        """A failed line is weighed with its test. The first release's FAIL does not tell of a broken one."""
        if not case.is_detail or case.verdict is not Verdict.ERROR:
            return case.is_detail
        tests = (test for test in self.of_row(case.suite or "") if test.id == case.parent)
        return any(test.result.apart_from_failures is Verdict.ERROR for test in tests)

    @cached_property
    def _by_row(self) -> dict[str, list[Attempt]]:
        by_row = defaultdict(list)
        for attempt in self.attempts:
            by_row[attempt.verifier].append(attempt)
        return by_row
