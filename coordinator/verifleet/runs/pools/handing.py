"""Having a pool carry out hosts' shares of a run."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from threading import Event

from verifleet.errors import StoreError, VerifleetError
from verifleet.hosts.host import Host
from verifleet.results.progress import Progress
from verifleet.runs.backlog import Backlog
from verifleet.runs.kernels import Pins
from verifleet.runs.pools.offers import hand_over
from verifleet.runs.pools.terms import Terms
from verifleet.store import Store
from verifleet.store.delivery import Share

_COUNT_SECONDS = 1.0


def groups(shares: Sequence[Share], hosts: Mapping[str, Host]) -> list[list[Share]]:
    """Those that are offered together. One whose kernel must first be built here holds up no other."""
    together = defaultdict(list)
    for share in shares:
        own_kernel = share.kernel if share.kernel and not share.kernel.is_debians else None
        together[hosts[share.host].pool, own_kernel].append(share)
    return list(together.values())


def carry_out(
    store: Store,
    hosts: Mapping[str, Host],
    pins: Pins,
    progress: Progress,
    resumed: bool,
    group: Sequence[Share],
    stop: Event,
) -> None:
    first, names = group[0], [share.host for share in group]
    counter = _Counter(store, first.run, names, progress)

    def give_up(name: str, problem: VerifleetError) -> None:
        for share in store.delivery.shares(first.run, name):
            Backlog(store, share, hosts[name], progress).give_up(problem)

    try:
        if first.kernel and not first.kernel.is_debians:  # a runner fetches Debian's for itself
            pins.apply(hosts[first.host], first, stop)
        for blob in {blob for share in group for blob in share.blobs}:
            store.shared.send(blob, stop)
        store.shared.prune()
    except StoreError:
        raise
    except VerifleetError as error:
        for name in names:
            give_up(name, error)
        return
    work = [Terms(hosts[name], resumed) for name in names]
    for name, ending in hand_over(store, first.run, work, stop, counter.now_and_then):
        counter.ended.append(name)
        if isinstance(ending, VerifleetError):
            give_up(name, ending)
    counter.count([])


class _Counter:
    """Runners' answers go straight to the database, so progress is read from there."""

    def __init__(self, store: Store, run: int, hosts: Sequence[str], progress: Progress) -> None:
        self._delivery, self._run, self._progress = store.delivery, run, progress
        self._shown = self._delivery.answered(run, hosts)
        self._due = 0.0
        self.ended: list[str] = []

    def now_and_then(self, at_work: list[str]) -> None:
        if time.monotonic() > self._due:
            self.count(at_work)
            self._due = time.monotonic() + _COUNT_SECONDS

    def count(self, at_work: list[str]) -> None:
        for host, verdicts in self._delivery.answered(self._run, [*at_work, *self.ended]).items():
            self._progress.settled(host, list((verdicts - self._shown.get(host, Counter())).elements()))
            self._shown[host] = verdicts
        self.ended.clear()
