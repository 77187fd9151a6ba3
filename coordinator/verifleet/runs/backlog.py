"""What one host still owes a run. Each change is in the store before it is made here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from verifleet.catalogue.verifier import Verifier
from verifleet.errors import VerifleetError
from verifleet.hosts.host import Host
from verifleet.results.progress import Progress
from verifleet.results.result import Judgement
from verifleet.runs import answers, probing
from verifleet.runs.conversation import HostBlocked
from verifleet.runs.transfer import Transfer
from verifleet.store import Store
from verifleet.store.delivery import Pending, Share
from verifleet.store.leases import Lease
from verifleet.store.settling import Answer
from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.messages import Hello
from verifleet_agent.contract.verdicts import Verdict

_RESUME = "`verifleet resume` collects what finished and runs what never started."


class Backlog:
    def __init__(
        self, store: Store, share: Share, host: Host, progress: Progress | None, lease: Lease | None = None
    ) -> None:
        self.share = share
        self.host = host
        self._lease = lease
        self._delivery = store.delivery.under(lease)
        self._progress = progress or Progress()
        self.transfer = Transfer(store.blobs, share.blobs, partial(self._progress.sending, host.name))
        # A guest's journal went with the guest, so what was written off there will never turn up.
        self._pending = {a.id: a for a in share.pending if not (a.written_off and host.guest)}

    @property
    def pending(self) -> list[Pending]:
        return list(self._pending.values())

    def owes(self, attempt: int) -> bool:
        return attempt in self._pending

    def record_probe(self, facts: Facts) -> int:
        return self._delivery.record_probe(
            self.host, facts, probing.warnings(self.host, facts), self.share.run
        )

    def drop_host(self) -> bool:
        """Takes the host out of the run, unless it has taken part already."""
        dropped = self._delivery.drop(self.share)
        if dropped:
            self._progress.settled(self.host.name, [None] * len(self._pending))
            self._pending.clear()
        return dropped

    def claim(self, attempts: Sequence[Pending], hello: Hello, probe: int | None) -> dict[int, Pending]:
        """Those that may be sent to this journal. Another coordinator got to the rest first."""
        ours = self._delivery.mark_sent(
            [attempt.id for attempt in attempts], hello.journal, hello.place, probe
        )
        claimed = {
            attempt.id: replace(attempt, journal=hello.journal) for attempt in attempts if attempt.id in ours
        }
        for attempt in attempts:
            del self._pending[attempt.id]
        self._pending.update(claimed)
        return claimed

    def settle(self, arrived: Iterable[Answer]) -> None:
        unique = {answer.attempt: answer for answer in arrived}
        if not unique:
            return
        if any(a.seconds is None and not a.judgement.has_failures for a in unique.values()):
            self._delivery.require_lease()  # only the owner may presume what became of an attempt
        only_copy = bool(self.host.guest) and any(a.judgement.has_failures for a in unique.values())
        self._delivery.settle(unique.values(), only_copy=only_copy)
        news = [answer for id, answer in unique.items() if not self._pending.pop(id).written_off]
        self._progress.settled(self.host.name, [answer.judgement.result.verdict for answer in news])

    def write_off(self, hello: Hello) -> list[Pending]:
        """Settles what was sent to another journal than this. It may have run, so it is not sent again."""
        strays = [attempt for attempt in self.pending if attempt.journal not in (None, hello.journal)]
        went_with_it = self.host.transport in ("lab", "local")
        loss = self._lease.last_loss if self._lease and went_with_it else None
        self.settle(answers.of_stray(attempt, hello.place, loss) for attempt in strays)
        return strays

    def plan_again(self, verifiers: Mapping[int, Verifier]) -> None:
        """A new attempt after each of these, with that version of its verifier."""
        if verifiers:
            again = self._delivery.follow_up(self.share.run, self.host.name, verifiers)
            self._pending.update({attempt.id: attempt for attempt in again})

    def give_up(self, problem: VerifleetError) -> None:
        """What is left stays UNREACHABLE, and says why."""
        if isinstance(problem, HostBlocked):
            blocked = Judgement(probing.result_for(problem))
            self.settle([Answer(attempt.id, blocked) for attempt in self.pending if attempt.journal is None])
        cause = self._lease.located(problem.cause) if self._lease else problem.cause
        left = [attempt for attempt in self.pending if not attempt.written_off]
        if unsent := [attempt.id for attempt in left if attempt.journal is None]:
            self._delivery.explain(unsent, f"not started: {cause}", problem.next_step or _RESUME)
        if sent := [attempt.id for attempt in left if attempt.journal is not None]:
            self._delivery.explain(sent, f"no answer: {cause}", _RESUME)
        self._progress.settled(self.host.name, [Verdict.UNREACHABLE] * len(left))
