"""The lab's front door: a running guest for as long as a `with` block lasts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from verifleet.lab import boot, cache, locks, saved, slots
from verifleet.lab.access import Guest
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import Aside, GuestLost, Watch


def build(spec: GuestSpec, watch: Watch) -> boot.Parts:
    """Fill the cache, so that this guest starts quickly and offline."""
    with locks.in_use(watch):
        return _saved(spec, watch)[0]


@contextmanager
def running(spec: GuestSpec, watch: Watch | None = None, *, idle: bool = False) -> Iterator[Guest]:
    """A clean guest, which ends with the block or with this process, however that ends.

    It holds one of the machine's slots. An `idle` guest gives its slot back once it is up: ask for that
    if it will mostly wait, or if another guest must start while it runs, which could otherwise deadlock.

    Raises GuestLost (with the console), Interrupted or LabError.
    """
    with started(spec, watch or Watch(), idle=idle) as up:
        yield up.guest


@contextmanager
def started(
    spec: GuestSpec, watch: Watch, *, idle: bool, tied: bool = True, code: str = ""
) -> Iterator[boot.Started]:
    """For `code`, see `saved.wake`."""
    woken = partial(_woken, watch=watch, idle=idle, tied=tied, code=code)
    with ExitStack() as stack:
        with locks.in_use(watch):
            parts, entry = _saved(spec, watch)
            try:
                up = stack.enter_context(woken(parts, entry))
            except GuestLost:
                # It ran when it was saved, so suspect the cache, once.
                cache.discard(entry)
                _discard_rotten(parts)
                up = stack.enter_context(woken(*_saved(spec, watch)))
        yield up


def _saved(spec: GuestSpec, watch: Watch) -> tuple[boot.Parts, cache.Entry]:
    parts = saved.gather(spec, watch)
    try:
        return parts, saved.ensure(parts, watch)
    except GuestLost:
        if not _discard_rotten(parts):
            raise
    parts = saved.gather(spec, watch)
    return parts, saved.ensure(parts, watch)


def _discard_rotten(parts: boot.Parts) -> bool:
    """Damage that left a file's size and time alone shows only when a guest fails."""
    entries = [parts.kernel, parts.image, parts.layer, cache.lookup(saved.place(saved.bare(parts)))]
    rotten = [entry for entry in entries if entry and cache.discard_if_rotten(entry)]
    return bool(rotten)


@contextmanager
def _woken(
    parts: boot.Parts, entry: cache.Entry, watch: Watch, *, idle: bool, tied: bool, code: str
) -> Iterator[boot.Started]:
    with ExitStack() as slot:
        slot.enter_context(slots.slot(watch, slots.weight(parts.spec)))
        watch.say(Aside("restoring the guest"))
        with boot.restored(parts, entry, watch, tied=tied) as up:
            saved.wake(up, watch, code)
            if idle:
                slots.mark_idle(up.guest.folder, parts.spec)
                slot.close()
            yield up
