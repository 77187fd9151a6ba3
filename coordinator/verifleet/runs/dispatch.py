"""Plans a run, and carries it out with a thread for each host's share or through the host's pool."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from threading import Event

from verifleet.blobs.artifacts import Given
from verifleet.catalogue.verifier import Verifier
from verifleet.errors import RunInterrupted
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target, no_match
from verifleet.results.progress import Progress
from verifleet.results.records import RunKind
from verifleet.runs import build, exchange, kernels
from verifleet.runs.backlog import Backlog
from verifleet.runs.exchange import Options
from verifleet.runs.head_start import HeadStart
from verifleet.runs.threads import exclusive, for_each
from verifleet.store import Store
from verifleet.store.delivery import Share
from verifleet.store.leases import key_of
from verifleet_agent.contract.conditions import parse_all

Cells = Sequence[tuple[Target, Sequence[Verifier]]]

_PLAIN = Options()


def run(
    store: Store,
    verifiers: Sequence[Verifier],
    targets: Sequence[Target],
    *,
    subject: str | None = None,
    artifacts: Sequence[Given] = (),
    kind: RunKind = RunKind.RUN,
    progress: Progress | None = None,
    head_start: HeadStart | None = None,
) -> int:
    """Runs every verifier on every target, and returns the run's id."""
    cells = [(target, verifiers) for target in targets]
    if run_id := run_cells(store, kind, subject, cells, progress, artifacts, head_start):
        return run_id
    raise no_match(targets)


def run_cells(
    store: Store,
    kind: RunKind,
    subject: str | None,
    cells: Cells,
    progress: Progress | None = None,
    artifacts: Sequence[Given] = (),
    head_start: HeadStart | None = None,
) -> int | None:
    """None if no host turned out to have the facts that were asked for. Then nothing is stored."""
    verifiers = {verifier.name: verifier for _, chosen in cells for verifier in chosen}
    needs = parse_all({need for verifier in verifiers.values() for need in verifier.program.needs})
    for target, _ in cells:
        target.to_probe(needs)
    cells = list(zip(kernels.fixed([target for target, _ in cells]), (c for _, c in cells), strict=True))
    run_id = store.delivery.plan(
        kind, subject, cells, build.prepare(store, verifiers.values(), subject, artifacts)
    )
    hosts = {target.host.name: target.host for target, _ in cells}
    carry_out(store, run_id, hosts, progress, Options(control=kind is RunKind.AUDIT, head_start=head_start))
    return None if store.delivery.discard_if_empty(run_id) else run_id


def carry_out(
    store: Store,
    run: int,
    hosts: Mapping[str, Host],
    progress: Progress | None = None,
    options: Options = _PLAIN,
) -> None:
    """Safe to repeat: only unanswered attempts are sent, and the hosts' journals start none twice."""
    insist = store.delivery.patience.insist
    started = insist(lambda: store.results.run(run)).started_at
    shares = [share for share in store.delivery.shares(run) if share.host in hosts]
    own = [share for share in shares if not hosts[share.host].pool]
    pooled = [share for share in shares if hosts[share.host].pool]
    pins, resumed = kernels.Pins(store, travelling=bool(pooled)), options.built_ins is not None
    if resumed:  # a host may have left its pool since
        insist(lambda: store.leases.revoke([key_of(run, share.host) for share in own]))

    @contextmanager
    def alone(share: Share, stop: Event) -> Iterator[Share | None]:
        """Each command boots its own guest, so no journal keeps two apart. They take turns instead."""
        if not hosts[share.host].guest:
            yield share
            return
        with exclusive(f"{started} {run} {share.host}", stop) as held:
            yield next(iter(store.delivery.shares(run, share.host) if held else []), None)

    def work(share: Share, stop: Event) -> None:
        with alone(share, stop) as left:
            if left:
                exchange.work_off(Backlog(store, left, hosts[share.host], progress), options, stop, pins)

    tasks = [partial(work, share) for share in own]
    if pooled:
        from verifleet.runs.pools import handing

        hand = partial(handing.carry_out, store, hosts, pins, progress or Progress(), resumed)
        tasks += [partial(hand, group) for group in handing.groups(pooled, hosts)]
    try:
        for_each(
            tasks, lambda task, stop: task(stop), options.head_start.stop if options.head_start else None
        )
    except KeyboardInterrupt:
        store.delivery.patience.interrupted = True
        store.delivery.finish(run)
        raise RunInterrupted(run) from None
    store.delivery.finish(run)
