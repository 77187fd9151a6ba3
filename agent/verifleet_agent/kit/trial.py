"""One run of a verifier: what it may use, what it read, and which parts of its claim held."""

from __future__ import annotations

import json
import time
from contextlib import ExitStack
from functools import cached_property
from typing import Callable, TypeVar, Union

from verifleet_agent.contract.facts import Facts
from verifleet_agent.contract.messages import FAILURE
from verifleet_agent.kit.cgroup import Cgroup
from verifleet_agent.kit.endings import Blocked, Inconclusive
from verifleet_agent.kit.host import Host
from verifleet_agent.kit.notices import LATEST_NOTICE, Listener
from verifleet_agent.kit.observing import eventually
from verifleet_agent.kit.workload import Worker
from verifleet_agent.system import cgroupfs

Value = Union[bool, int, float, str]
V = TypeVar("V", bound=Value)

_ROOM_FOR_LOADS = 4


class Trial:
    def __init__(self, scratch: str | None, control: bool, facts: Facts | None = None) -> None:
        self.control = control
        self.facts = facts or {}
        self.readings: dict[str, Value] = {}
        self.units: dict[str, str] = {}
        self.failures: list[str] = []
        self.checks = 0
        self._scratch = scratch
        self._workers = ExitStack()

    @property
    def scratch(self) -> Cgroup:
        """An empty cgroup that is offered the controllers named in the needs."""
        if self._scratch is None:
            raise Inconclusive("the verifier uses a scratch cgroup, but declares scratch=False")
        return Cgroup(self._scratch)

    @cached_property
    def host(self) -> Host:
        """For changes outside the scratch cgroup."""
        is_ours = self.facts.get("disposable") and self.facts.get("root") and not self.facts.get("container")
        self.require(
            bool(is_ours), "the verifier changes the host, so it must need disposable, root and !container"
        )
        return Host(self.scratch)

    def spawn(self, cgroup: Cgroup | None = None, *, pinned: bool = True) -> Worker:
        """An idle worker, confirmed to be in `cgroup` before it uses anything."""
        worker = Worker(pinned)
        self._workers.callback(worker.stop)
        if cgroup:
            cgroup.add(worker.pid)
            self.require(worker.pid in cgroup.members(), f"a worker did not arrive in {cgroup.path}")
        return worker

    def load(self, size: int) -> int:
        """Records the size of a memory load, and refuses a host where an outer limit could interfere."""
        for above in self.scratch.ancestors():
            for name in filter(above.has, ("memory.max", "memory.high", "memory.limit_in_bytes")):
                limit = above.read(name)
                if limit != "max" and int(limit) < _ROOM_FOR_LOADS * size:
                    raise Blocked(
                        f"{above.path} has {name} = {limit}, which would interfere with the load",
                        f"Raise it to at least {_ROOM_FOR_LOADS * size >> 20} MiB",
                    )
        return self.record("load", size, "bytes")

    def record(self, name: str, value: V, unit: str = "") -> V:
        self.require(name not in self.readings, f"the reading {name} was recorded twice")
        self.readings[name] = value
        if unit:
            self.units[name] = unit
        return value

    def require(self, landed: bool, otherwise: str) -> None:
        """Proves a step of the procedure. Without it the result is ERROR, unless a check has failed."""
        if not landed:
            raise Inconclusive(otherwise)

    def expect(self, holds: bool, otherwise: str) -> None:
        """Tests a part of the claim."""
        self.checks += 1
        if not holds:
            self.failures.append(otherwise)
            # At once, so that no later crash or hang can hide it.
            print("\n" + json.dumps({FAILURE: otherwise}), flush=True)

    def expect_equal(self, name: str, value: Value, wanted: Value, unit: str = "") -> None:
        """Records a reading and tests it."""
        self.record(name, value, unit)
        self.expect(value == wanted, f"{name} is {_amount(value, unit)}, not {wanted}")

    def expect_range(
        self,
        name: str,
        value: float,
        unit: str = "",
        *,
        least: float | None = None,
        most: float | None = None,
    ) -> None:
        """Records a reading and tests it against one bound or both."""
        self.record(name, value, unit)
        if least is not None:
            self.expect(value >= least, f"{name} is {_amount(value, unit)}, below {least}")
        if most is not None:
            self.expect(value <= most, f"{name} is {_amount(value, unit)}, above {most}")

    def soon(self, condition: Callable[[], object], seconds: float = 5) -> bool:
        """Like `eventually`, but it does not wait once a check has failed."""
        return eventually(condition, 0 if self.failures else seconds)

    def expect_soon(
        self,
        name: str,
        read: Callable[[], float],
        unit: str = "",
        *,
        least: float | None = None,
        most: float | None = None,
    ) -> None:
        """Like `expect_range`, for a reading that lags, as memory.stat does by up to two seconds."""
        seen: list[float] = []

        def is_in_range() -> bool:
            seen.append(read())
            return (least is None or seen[-1] >= least) and (most is None or seen[-1] <= most)

        self.soon(is_in_range, 3)
        self.expect_range(name, seen[-1], unit, least=least, most=most)

    def expect_notice(self, name: str, listener: Listener, wanted: bool = True) -> None:
        """For once the change has been made."""
        if not wanted:
            time.sleep(LATEST_NOTICE)
        self.expect_equal(name, self.soon(listener.heard, 2) if wanted else listener.heard(), wanted)

    def close(self) -> None:
        """Ends the workers and removes the cgroups."""
        if self._scratch:
            cgroupfs.thaw(self._scratch)
        self._workers.close()
        for path in cgroupfs.children(self._scratch) if self._scratch else ():
            cgroupfs.destroy(path)


def _amount(value: Value, unit: str) -> str:
    return f"{value} {unit}".rstrip()
