"""One kernel for all of a run's guests that ask for the same, on `resume` too.

The lab is imported only once a guest needs it, so that other runs start sooner.
"""

import threading
from collections.abc import Sequence
from dataclasses import replace

from verifleet.blobs import sources
from verifleet.errors import VerifleetError
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.lab.spec import KernelSpec
from verifleet.store import Store
from verifleet.store.delivery import Share


def fixed(targets: Sequence[Target]) -> list[Target]:
    """With the commit that each branch is at now."""
    kernels = {target.host.guest.kernel_spec for target in targets if target.host.guest}
    if not kernels:
        return list(targets)
    from verifleet.lab.kernels import resolving

    commits = {kernel: resolving.fixed(kernel) for kernel in kernels}
    return [
        replace(target, host=target.host.with_guest(guest.booting(commits[guest.kernel_spec])))
        if (guest := target.host.guest)
        else target
        for target in targets
    ]


class Pins:
    """The first host to want a kernel fetches or builds it. The others wait, and share a failure too.

    In a run with runners the kernels are `travelling`: each is in the database before it is pinned.
    """

    def __init__(self, store: Store, *, travelling: bool = False) -> None:
        self._store, self._travelling = store, travelling
        self._turns: dict[KernelSpec, threading.Lock] = {}
        self._outcomes: dict[KernelSpec, str | VerifleetError] = {}

    def apply(self, host: Host, share: Share, stop: threading.Event) -> Host:
        if not host.guest or not (kernel := share.kernel):
            return host
        entry = share.kernel_entry or self._store.delivery.pin_kernel(
            share.run, kernel, self._resolve(kernel, host.name, stop)
        )
        self.exchange(entry, stop)
        return host.with_guest(host.guest.booting(kernel, entry))

    def with_own_kernel(self, host: Host, stop: threading.Event) -> Host:
        """For a probe, which has no run to pin it in. A runner fetches Debian's kernels for itself."""
        if not host.guest or (kernel := host.guest.kernel_spec).is_debians:
            return host
        return host.with_guest(host.guest.booting(kernel, self._resolve(kernel, host.name, stop)))

    def _resolve(self, kernel: KernelSpec, host: str, stop: threading.Event) -> str:
        """The name of its entry in the lab's cache."""
        from verifleet.lab import locks
        from verifleet.lab.kernels import resolving
        from verifleet.lab.watch import Watch, on_terminal

        with self._turns.setdefault(kernel, threading.Lock()):
            if kernel not in self._outcomes:
                watch = Watch(stop, on_terminal(host))
                try:
                    with locks.in_use(watch):
                        entry = resolving.ensure(kernel, watch).path.name
                    self.exchange(entry, stop)
                except VerifleetError as error:
                    self._outcomes[kernel] = error
                else:
                    self._outcomes[kernel] = entry
        if isinstance(outcome := self._outcomes[kernel], VerifleetError):
            raise outcome
        return outcome

    def exchange(self, name: str, stop: threading.Event) -> None:
        """Copies a travelling kernel between this machine's cache and the database, if either lacks it."""
        if not self._travelling:
            return
        from verifleet.lab import locks
        from verifleet.lab.kernels import entries
        from verifleet.lab.watch import Watch

        blobs, shared, watch = self._store.blobs, self._store.shared, Watch(stop)
        with locks.in_use(watch):
            here, there = entries.named(name), shared.named(name)
            if here and not there:
                blobs.add(source := sources.of_folder(here.path))
                shared.send(source.blob, stop, name)
            elif there and not here and shared.fetch(there, stop):
                entries.adopt(name, blobs.path(there), watch)
