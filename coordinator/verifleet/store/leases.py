"""Who owns each share that is offered to a pool. Each write is safe to repeat, and to race.

A lease is waiting while it is `wanted` and has no runner, held while it has one, and otherwise over.
"""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import sqlalchemy as sa

from verifleet.errors import StoreError
from verifleet.store import rows
from verifleet.store.database import Database
from verifleet.store.tables import UNSETTLED, attempts, leases, runners, runs

MOST_LOSSES = 5  # then the share may be what kills its runners
_DAY = 86400
_WAITING = leases.c.wanted & leases.c.runner.is_(None)
_FREE = {"runner": None, "token": None}


class LeaseLost(StoreError):
    """The share has another owner by now."""


@dataclass(frozen=True)
class Member:
    """A runner, as it introduces itself."""

    id: str
    name: str
    pool: str
    release: str
    lease_seconds: float


@dataclass(frozen=True)
class Presence:
    member: Member
    age: float  # seconds since it joined
    silence: float
    holds: int

    @property
    def is_overdue(self) -> bool:
        return self.silence > self.member.lease_seconds


@dataclass(frozen=True, slots=True)
class Offer:
    key: str
    run_id: int | None
    pool: str
    release: str
    terms: bytes
    cpus: int
    memory: int


@dataclass(frozen=True)
class Lease:
    offer: Offer
    token: str
    runner: str  # its name
    last_loss: str | None

    def located(self, trouble: str) -> str:
        """A missing program or a refused login may be true of this runner's machine alone."""
        return f"on the runner {self.runner}: {trouble}"


@dataclass(frozen=True, slots=True)
class OfferState:
    is_waiting: bool
    is_held: bool
    losses: int
    last_loss: str | None
    answer: bytes | None


def key_of(run: int, host: str) -> str:
    return f"{run}:{host}"


def require(connection: sa.Connection, lease: Lease) -> None:
    """Nobody can take the lease away until this transaction ends."""
    ours = sa.select(leases.c.key).filter_by(key=lease.offer.key, token=lease.token)
    if not connection.scalar(ours.with_for_update(read=True)):
        raise LeaseLost(f"the lease on {lease.offer.key} has passed to another")


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def offer(self, offers: Sequence[Offer]) -> None:
        """One that is held stays with its runner, and is taken up again afterwards."""
        now = self._database.now()
        fresh = {"wanted": True, "cancelled": False, "losses": 0, "offered_at": now}
        upsert = self._database.upsert(leases, ("pool", "release", "terms", "cpus", "memory", *fresh))
        with self._database.writing() as connection:
            connection.execute(leases.delete().where(_unlocked(leases.c.offered_at < now - 7 * _DAY)))
            connection.execute(upsert.values(fresh), [asdict(o) for o in sorted(offers, key=lambda o: o.key)])

    def states(self, keys: Sequence[str]) -> dict[str, OfferState]:
        c = leases.c
        query = sa.select(c.key, _WAITING, c.runner.is_not(None), c.losses, c.last_loss, c.answer)
        with self._database.reading() as connection:
            return {
                row.key: OfferState(*row[1:])
                for part in rows.in_parts(keys)
                for row in connection.execute(query.where(c.key.in_(part)))
            }

    def withdraw(self, keys: Sequence[str]) -> set[str]:
        """Those of them that were still waiting."""
        update = leases.update().where(_WAITING).values(wanted=False).returning(leases.c.key)
        with self._database.writing() as connection:
            parts = rows.in_parts(sorted(keys))
            return {key for part in parts for key in connection.scalars(update.where(leases.c.key.in_(part)))}

    def cancel(self, keys: Sequence[str]) -> None:
        update = leases.update().values(cancelled=True, wanted=_WAITING)
        with self._database.writing() as connection:
            for part in rows.in_parts(sorted(keys)):
                connection.execute(update.where(leases.c.key.in_(part)))

    def cancelled(self, keys: Sequence[str]) -> set[str]:
        """Those of them that are, whoever owns them."""
        query = sa.select(leases.c.key).where(leases.c.cancelled)
        with self._database.reading() as connection:
            parts = rows.in_parts(keys)
            return {key for part in parts for key in connection.scalars(query.where(leases.c.key.in_(part)))}

    def revoke(self, keys: Sequence[str]) -> None:
        """Their runners can then start nothing more."""
        with self._database.writing() as connection:
            for part in rows.in_parts(sorted(keys)):
                connection.execute(leases.delete().where(leases.c.key.in_(part)))

    def present(self, pool: str | None = None) -> list[Presence]:
        r, now = runners.c, self._database.now()
        holds = sa.select(sa.func.count()).where(leases.c.runner == r.id).scalar_subquery()
        query = sa.select(
            now - r.joined_at, now - r.seen_at, holds, r.id, r.name, r.pool, r.release, r.lease_seconds
        ).order_by(r.pool, r.joined_at)
        with self._database.reading() as connection:
            found = connection.execute(query.where(r.pool == pool) if pool else query)
            return [Presence(Member(*member), age, silence, held) for age, silence, held, *member in found]

    def renew(self, member: Member) -> set[str]:
        """All its leases at once. Returns their tokens."""
        now = self._database.now()
        seen = self._database.upsert(runners, ["seen_at"]).values(**vars(member), joined_at=now, seen_at=now)
        held = sa.select(leases.c.token).filter_by(runner=member.id)
        with self._database.writing() as connection:
            connection.execute(seen)
            return set(connection.scalars(held))

    def take(self, member: Member, room: tuple[int, int] | None, waited: float = 0) -> Lease | None:
        """The oldest offer whose guest fits in `room`, which is CPUs and MiB."""
        c, token = leases.c, secrets.token_hex(8)
        query = (
            leases.select()
            .filter_by(pool=member.pool, release=member.release)
            .where(_WAITING, ~c.cancelled, c.losses < MOST_LOSSES)
            .where(c.offered_at <= self._database.now() - waited if waited else sa.true())
            .where((c.cpus == 0) | ((c.cpus <= room[0]) & (c.memory <= room[1])) if room else sa.true())
        )
        with self._database.writing() as connection:
            oldest = query.order_by(c.offered_at).limit(1).with_for_update(skip_locked=True)
            if not (row := connection.execute(oldest).first()):
                return None
            taken = {"wanted": False, "runner": member.id, "token": token}
            connection.execute(leases.update().filter_by(key=row.key).values(taken))
        offer = Offer(row.key, row.run_id, row.pool, row.release, row.terms, row.cpus, row.memory)
        return Lease(offer, token, member.name, row.last_loss)

    def finish(self, lease: Lease, answer: bytes | None) -> None:
        """The run ends with its last answer, even if the command that planned it has gone."""
        ours = leases.update().filter_by(key=lease.offer.key, token=lease.token)
        with self._database.writing() as connection:
            connection.execute(ours.values(**_FREE, answer=answer, last_loss=None))
            if run := lease.offer.run_id:
                is_open = sa.exists().where(UNSETTLED, attempts.c.run_id == run)
                ended = runs.update().filter_by(id=run, finished_at=None).where(~is_open)
                connection.execute(ended.values(finished_at=datetime.now(UTC)))

    def hand_back(self, member: Member, tokens: Collection[str], trouble: str | None = None) -> None:
        with self._database.writing() as connection:
            which = (leases.c.runner == member.id) & leases.c.token.in_(tokens)
            connection.execute(_lose(which, trouble) if trouble else _free(which))

    def reap(self, member: Member, why: str) -> None:
        """Frees the leases of a runner, unless it has renewed them after all."""
        r, now = runners.c, self._database.now()
        is_alive = sa.exists().where(r.id == member.id, now - r.seen_at <= r.lease_seconds)
        with self._database.writing() as connection:
            connection.execute(_lose(_unlocked((leases.c.runner == member.id) & ~is_alive), why))

    def leave(self, member: Member, why: str) -> None:
        """Dead runners that have been listed for a day go with it."""
        r = runners.c
        is_idle = ~sa.exists().where(leases.c.runner == r.id)
        with self._database.writing() as connection:
            connection.execute(_free(leases.c.runner == member.id).values(last_loss=why))
            long_dead = (r.seen_at < self._database.now() - _DAY) & is_idle
            connection.execute(runners.delete().where((r.id == member.id) | long_dead))


def _free(which: sa.ColumnElement[bool]) -> sa.Update:
    return leases.update().where(which).values(**_FREE, wanted=True)


def _lose(which: sa.ColumnElement[bool], why: str) -> sa.Update:
    return _free(which).values(last_loss=why, losses=leases.c.losses + 1)


def _unlocked(which: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """A frozen runner may hold a row's lock, and must not hold up the others."""
    chosen = sa.select(leases.c.key).where(which).with_for_update(skip_locked=True)
    return leases.c.key.in_(chosen.correlate(None))
