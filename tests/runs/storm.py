"""Runs verifiers over every transport and through runners while breaking things at random, and audits it.

    python -m tests.runs.storm --faults 1000 --seed 1

The seed fixes the order of the faults and the pauses between them, but not how the processes interleave.
"""

import argparse
import os
import random
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from tests.runs.storm_round import ARTIFACT_BYTES, Round
from tests.support.cable import Cable
from tests.support.disk import own_disk
from tests.support.postgres import running_postgres
from tests.support.redis import running_redis
from tests.support.sshd import CLIENTS, running_sshd
from tests.support.waiting import frozen
from tests.support.worker import Runner, running_worker, serving

HARMS = ("started twice", "lost", "invented", "without a verdict", "wrongly ACCEPTED")
_HOSTS = ("local", "ssh", "celery", "pooled-1", "pooled-2")
_A_ROUND = 25  # faults, more or less


class Storm:
    """Each method that FAULTS names does its harm, and returns False if there was nothing to hit."""

    def __init__(self, folder, seed, sshd, cable, redis, worker, postgres, disks):
        self.folder, self.cable, self.redis, self.worker, self.postgres = (
            folder,
            cable,
            redis,
            worker,
            postgres,
        )
        self.dice, self.lengths, self._order = (random.Random(f"{seed} {use}") for use in range(3))
        self.round, self.runners, self.disks = None, [], disks
        ssh = cable.ssh_host(sshd, sshd.user, sshd.identity, folder)
        tables = {"local": {"transport": "local"}, "ssh": ssh, "celery": {"transport": "celery"}}
        tables |= {
            "pooled-1": {**ssh, "pool": "p"},
            "pooled-2": {**ssh, "pool": "p", "ssh_args": CLIENTS["ssh"]},
        }
        self.hosts = {
            host: {
                **table,
                "via": [*disks[host].via, "env", f"STORM={folder}", f"STORM_HOST={host}"],
                "state_dir": str(disks[host].folder),
                "connect_timeout": 60,
            }
            for host, table in tables.items()
        }

    def rage(self, faults, scripts):
        """Equally many faults of each kind. Returns the tally."""
        tally = Counter()
        due = [FAULTS[number % len(FAULTS)] for number in range(faults)]
        self._order.shuffle(due)
        for number in count():
            with self._new_round(self.folder / f"round-{number}", scripts) as current:
                # The artifact travels at the start of a run, so this round's cut transfers go first.
                for _ in range(due[:_A_ROUND].count(Storm.transfer_cut)):
                    if current.keep_going() and self.transfer_cut():
                        due.remove(Storm.transfer_cut)
                        tally["faults: transfer_cut"] += 1
                while (others := [f for f in due if f is not Storm.transfer_cut]) and current.keep_going():
                    current.pause()
                    # One with nothing to hit waits for its chance, and the next few go first.
                    if fault := next(
                        (f for f in others[:3] if current.coordinator.poll() is None and f(self)), None
                    ):
                        due.remove(fault)
                        tally[f"faults: {fault.__name__}"] += 1
                tally.update(current.audit(current.settle()), runs=1)
                current.retry()
                tally.update(current.rulings)
            if not due:
                return tally
        return None

    def coordinator_killed(self):
        self.round.coordinator.kill()
        self.round.coordinator.wait()
        return True

    def agent_killed(self):
        with suppress(IndexError, ProcessLookupError):
            agent, host = self._an_agent()
            os.kill(agent, signal.SIGKILL)
            self.round.killed[agent] = host
            return True
        return False

    def disk_full(self):
        with suppress(IndexError):
            _, host = self._an_agent()
            self.round.starved[host] += 1
            return self._hold(self.disks[host].full(), self.dice.uniform(0, 1))
        return False

    def link_cut(self):
        return self.cable.cut() > 0

    def transfer_cut(self):
        cable, deadline = self.cable, time.monotonic() + 20
        cable.stall_at = cable.uploaded + self.dice.randrange(ARTIFACT_BYTES // 6, ARTIFACT_BYTES // 2)
        while cable.uploaded < cable.stall_at and time.monotonic() < deadline:
            time.sleep(0.02)
        was_under_way = cable.uploaded >= cable.stall_at and cable.cut() > 0
        cable.stall_at = None
        return was_under_way

    def worker_killed(self):
        return self._restart(self.worker)

    def redis_killed(self):
        return self._restart(self.redis)

    def redis_full(self):
        return self._hold(self.redis.full(), 1)

    def postgres_killed(self):
        return self._restart(self.postgres)

    def postgres_frozen(self):
        return self._hold(self.postgres.frozen(), self.dice.uniform(0, 4))

    def runner_killed(self):
        if runner := self._a_busy_runner():
            self._restart(runner)
            # One that finds the database away as it starts exits, and leaves the retry to systemd.
            runner.wait_until_serving()
        return bool(runner)

    def runner_frozen(self):
        """For up to twice its lease."""
        runner = self._a_busy_runner()
        return bool(runner) and self._hold(frozen(runner.process.pid), self.dice.uniform(0, 4))

    @contextmanager
    def _new_round(self, folder, scripts):
        self.round = Round(self, folder, scripts)
        with ExitStack() as stack:
            self.runners = [
                stack.enter_context(serving(Runner(folder / name, "p", self.redis.url, self.round.database)))
                for name in ("runner-1", "runner-2")
            ]
            yield self.round

    def _an_agent(self):
        return self.lengths.choice(sorted(self.round.live_agents().items(), key=lambda agent: agent[1]))

    def _a_busy_runner(self):
        return (
            max(self.runners, key=lambda runner: len(runner.took))
            if any(r.took for r in self.runners)
            else None
        )

    def _restart(self, victim):
        victim.kill()
        time.sleep(self.dice.uniform(0, 1))
        victim.start()
        return True

    def _hold(self, condition, seconds):
        with condition:
            time.sleep(seconds)
        return True


FAULTS = (
    *(Storm.coordinator_killed, Storm.agent_killed, Storm.disk_full, Storm.link_cut, Storm.transfer_cut),
    *(Storm.worker_killed, Storm.redis_killed, Storm.redis_full),
    *(Storm.postgres_killed, Storm.postgres_frozen, Storm.runner_killed, Storm.runner_frozen),
)


@contextmanager
def storm_in(folder, seed):
    with (
        running_sshd(folder / "sshd") as sshd,
        Cable(sshd.port) as cable,
        running_redis(folder / "redis") as redis,  # with no persistence: each restart loses every message
        running_worker(folder / "worker", "celery", redis.url) as worker,
        running_postgres() as postgres,
        ExitStack() as stack,
    ):
        disks = {host: stack.enter_context(own_disk(folder / f"state-{host}", "1g")) for host in _HOSTS}
        yield Storm(folder, seed, sshd, cable, redis, worker, postgres, disks)


def harm(tally):
    return {kind: tally[kind] for kind in HARMS}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, storm_in(Path(folder), options.seed) as storm:
        tally = storm.rage(options.faults, scripts=80)
    for name, number in sorted({**tally, **harm(tally), "seconds": round(time.monotonic() - began)}.items()):
        print(f"{number:6}  {name}")
    raise SystemExit(any(harm(tally).values()))


if __name__ == "__main__":
    main()
