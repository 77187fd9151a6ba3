"""One connection to a host: probe it, sort out what an earlier connection left, and send the rest."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from threading import Event, Lock

from verifleet.catalogue.verifier import Verifier
from verifleet.errors import StoreError, Unreachable, VerifleetError, unforeseen
from verifleet.hosts.selection import Target, is_wanted
from verifleet.runs import answers
from verifleet.runs.backlog import Backlog
from verifleet.runs.conversation import Agent, open_agent
from verifleet.runs.head_start import HeadStart
from verifleet.runs.kernels import Pins
from verifleet.store.delivery import Pending
from verifleet.store.settling import Answer
from verifleet_agent.contract.conditions import parse_all
from verifleet_agent.contract.messages import Batch, Ending, Hello, Job, Outcome, Program
from verifleet_agent.contract.needs import obstacles

# A suite's output becomes many times its size in cases. Python judges one at a time anyway, so hosts that
# take turns lose nothing, and hold only one such result in memory between them.
_LARGE = 64 << 10
_ONE_AT_A_TIME = Lock()


@dataclass(frozen=True)
class Options:
    control: bool = False  # run the negative controls instead
    built_ins: Mapping[str, Verifier] | None = (
        None  # today's, for a run that another release may have planned
    )
    head_start: HeadStart | None = None

    def today(self, verifier: Verifier) -> Verifier | None:
        """A script is stored with its run, but a built-in's code goes out with the agent, as it is now."""
        if self.built_ins is None or not verifier.program.module:
            return verifier
        return self.built_ins.get(verifier.name)

    def is_outdated(self, verifier: Verifier) -> bool:
        today = self.today(verifier)
        return today is None or today.digest != verifier.digest


class _GuestDied(Exception):
    """The job that it was running has its answer, and a fresh guest can take the rest."""


def work_off(backlog: Backlog, options: Options, stop: Event, pins: Pins) -> None:
    """Whatever goes wrong with this host ends up in its own cells. Only the store's trouble is raised."""
    connect = options.head_start.open_agent if options.head_start else open_agent
    try:
        backlog.host = pins.apply(backlog.host, backlog.share, stop)
        while backlog.pending and not stop.is_set():
            try:
                with suppress(_GuestDied), connect(backlog.host, stop) as agent:
                    _Exchange(agent, backlog, options, stop).carry_out()
                    if not backlog.transfer.has_advanced():  # else the agent may have tired of waiting
                        break
            except Unreachable:
                if not backlog.transfer.has_advanced():
                    raise
        problem: VerifleetError = Unreachable(
            "the run was interrupted" if stop.is_set() else "the agent returned no result"
        )
    except StoreError:
        raise
    except VerifleetError as error:
        problem = error
    except Exception as error:
        problem = unforeseen(error)
    backlog.give_up(problem)


class _Exchange:
    def __init__(self, agent: Agent, backlog: Backlog, options: Options, stop: Event) -> None:
        self._agent = agent
        self._backlog = backlog
        self._options = options
        self._stop = stop
        self._hello = self._probe()

    def carry_out(self) -> None:
        backlog, only_if = self._backlog, self._backlog.share.only_if
        wanted = is_wanted(only_if, self._hello.facts)
        if not wanted and backlog.drop_host():
            return
        lost = backlog.write_off(self._hello)
        if self._agent.link.replaceable:
            self._plan_again(lost)
        if not backlog.pending:
            return
        probe = backlog.record_probe(self._hello.facts)
        self._withdraw(
            [a for a in backlog.pending if a.written_off], probe, "it had not begun when its run stopped"
        )
        outdated = [attempt for attempt in backlog.pending if self._options.is_outdated(attempt.verifier)]
        self._withdraw(outdated, probe, "its code has changed since the run was planned")
        if wanted:
            self._run(backlog.pending, probe)
            return
        changed = f"the host no longer matches --on {' or '.join(map(repr, only_if))}"
        self._withdraw([attempt for attempt in backlog.pending if attempt.journal], probe, changed)
        raise Unreachable(changed, "Make it as it was and `verifleet resume`, or start a new run.")

    def _probe(self) -> Hello:
        share, host = self._backlog.share, self._backlog.host
        due = filter(None, (self._options.today(attempt.verifier) for attempt in self._backlog.pending))
        needs = {need for verifier in due for need in verifier.program.needs}
        return self._agent.probe(Target(host, share.only_if, share.asked).to_probe(parse_all(needs)))

    def _run(self, attempts: list[Pending], probe: int) -> None:
        for batch in _by_batch(attempts):
            batch.sort(key=_setup_name)
            parts = self._one_by_one(batch) if self._agent.link.replaceable else [batch]
            for part, following in pairwise([*parts, []]):
                if not self._stop.is_set():
                    self._send(part, probe, then=following)

    def _one_by_one(self, batch: list[Pending]) -> list[list[Pending]]:
        """For a guest, so that a crash has one suspect. Jobs that it will not even start go together."""
        blocked: list[Pending] = []
        alone = []
        for attempt in batch:
            program = attempt.verifier.program
            in_the_way = obstacles(parse_all(program.needs), self._hello.facts, scratch=program.scratch)
            if in_the_way and not program.setup:  # a set-up may install what is needed
                blocked.append(attempt)
            else:
                alone.append([attempt])
        return [blocked, *alone] if blocked else alone

    def _withdraw(self, attempts: list[Pending], probe: int, why: str) -> None:
        """Collects those that finished. The others will never start, and each gets a new attempt."""
        for together in _by_batch(attempts):
            self._plan_again(self._send(together, probe, withdrawn=why))

    def _send(
        self, attempts: list[Pending], probe: int, withdrawn: str | None = None, then: Sequence[Pending] = ()
    ) -> list[Pending]:
        """Of one batch, in which `then` comes next. Returns those that were withdrawn before they began."""
        backlog, batch = self._backlog, attempts[0].batch
        claimed = backlog.claim(attempts, self._hello, None if withdrawn else probe)
        jobs = [
            Job(this.id, self._program(this), self._options.control, _share_a_setup(this, following))
            for this, following in pairwise([*claimed.values(), then[0] if then else None])
            if this
        ]
        sent = Batch(batch, probe, jobs, backlog.share.subject, list(backlog.share.artifacts), bool(then))
        unrun = []
        try:
            for arrived in self._agent.run(sent, backlog.transfer, withdraw=bool(withdrawn)):
                # A host can answer only for what was just sent to it.
                owed = [o for o in arrived if o.attempt in claimed and backlog.owes(o.attempt)]
                if withdrawn:
                    unrun += [claimed[o.attempt] for o in owed if o.ending is Ending.WITHDRAWN]
                    owed = [replace(o, detail=withdrawn) if o.ending is Ending.WITHDRAWN else o for o in owed]
                with _ONE_AT_A_TIME if any(len(o.stdout) > _LARGE for o in owed) else nullcontext():
                    self._settle(owed, claimed)
        except Unreachable:
            death = self._agent.link.post_mortem()
            if death is None or self._stop.is_set():
                raise
            self._agent.link.saw_failure |= bool(death.complaints)
            backlog.settle(answers.of_death(id, death) for id in claimed if backlog.owes(id))
            raise _GuestDied from None
        if not any(attempt.batch == batch for attempt in backlog.pending):
            with suppress(Unreachable):  # the host then keeps results that are safe here anyway
                self._agent.confirm(batch)
        return unrun

    def _settle(self, outcomes: Sequence[Outcome], claimed: Mapping[int, Pending]) -> None:
        judged = [self._answer(outcome, claimed[outcome.attempt]) for outcome in outcomes]
        self._agent.link.saw_failure |= any(answer.judgement.has_failures for answer in judged)
        self._backlog.settle(judged)

    def _program(self, attempt: Pending) -> Program:
        return attempt.verifier.program.for_host(self._backlog.host.timeout_factor)

    def _answer(self, outcome: Outcome, attempt: Pending) -> Answer:
        if outcome.kernel and (whole := self._agent.link.complete(outcome.kernel)) is not outcome.kernel:
            outcome = replace(outcome, kernel=whole)
        return answers.of_outcome(outcome, attempt.verifier.protocol, self._program(attempt).timeout)

    def _plan_again(self, attempts: Iterable[Pending]) -> None:
        self._backlog.plan_again(
            {a.id: today for a in attempts if (today := self._options.today(a.verifier))}
        )


def _setup_name(attempt: Pending) -> str:
    setup = attempt.verifier.program.setup
    return setup.name if setup else ""


def _share_a_setup(one: Pending, other: Pending | None) -> bool:
    return bool(other and _setup_name(one) and one.verifier.program.setup == other.verifier.program.setup)


def _by_batch(attempts: Iterable[Pending]) -> list[list[Pending]]:
    batches = defaultdict(list)
    for attempt in attempts:
        batches[attempt.batch].append(attempt)
    return list(batches.values())
