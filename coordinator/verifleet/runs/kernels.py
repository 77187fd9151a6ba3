"""One kernel for all of a run's guests that ask for the same, on `resume` too."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from verifleet.errors import VerifleetError
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.lab import cache
from verifleet.lab.kernels import resolving
from verifleet.lab.spec import KernelSpec
from verifleet.lab.watch import Watch, on_terminal
from verifleet.store import Store
from verifleet.store.delivery import Share


def fixed(targets: Sequence[Target]) -> list[Target]:
    """With the commit that each branch is at now."""
    kernels = {target.host.guest.kernel_spec for target in targets if target.host.guest}
    commits = {kernel: resolving.fixed(kernel) for kernel in kernels}
    return [
        replace(target, host=target.host.with_guest(guest.booting(commits[guest.kernel_spec])))
        if (guest := target.host.guest)
        else target
        for target in targets
    ]


class Pins:
    """The first host to want a kernel fetches or builds it. The others wait, and share a failure too."""

    def __init__(self, store: Store, shares: Sequence[Share]) -> None:
        self._delivery = store.delivery
        self._hosts: dict[KernelSpec, list[str]] = defaultdict(list)
        for share in shares:
            if share.kernel:
                self._hosts[share.kernel].append(share.host)
        self._turns = {kernel: threading.Lock() for kernel in self._hosts}
        self._outcomes: dict[KernelSpec, str | VerifleetError] = {}

    def apply(self, host: Host, share: Share, stop: threading.Event) -> Host:
        if not host.guest or not (kernel := share.kernel):
            return host
        entry = share.kernel_entry or self._resolve(kernel, share.run, stop)
        return host.with_guest(host.guest.booting(kernel, entry))

    def _resolve(self, kernel: KernelSpec, run: int, stop: threading.Event) -> str:
        with self._turns[kernel]:
            if kernel not in self._outcomes:
                watch = Watch(stop, on_terminal(self._hosts[kernel][0]))
                try:
                    with cache.in_use(watch):
                        entry = resolving.ensure(kernel, watch).path.name
                except VerifleetError as error:
                    self._outcomes[kernel] = error
                else:
                    self._outcomes[kernel] = self._delivery.pin_kernel(run, self._hosts[kernel], entry)
        if isinstance(outcome := self._outcomes[kernel], VerifleetError):
            raise outcome
        return outcome
