"""Time to a first verdict on a lab guest: booted from cold, against restored from its saved state.

    python benchmarks/lab_restore.py [--rounds N] [--kernel SERIES]

Both sides go through dispatch, the agent, the probe and the store, and take turns. The cold side is
a bare boot, without the warming and saving that a real first use adds. Use an otherwise idle machine.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from unittest import mock

from verifleet import config, store
from verifleet.catalogue import lookup
from verifleet.hosts import selection
from verifleet.lab import boot, guests, saved, slots
from verifleet.lab.spec import SUITES, GuestSpec
from verifleet.lab.watch import Watch
from verifleet.results.progress import Progress
from verifleet.runs import dispatch
from verifleet_agent.contract.verdicts import Verdict

SCRIPT = """echo '{"verdict": "PASS", "readings": {"uptime": "'$(cut -d. -f1 /proc/uptime)'"}}'"""


@contextmanager
def cold_guest(spec: GuestSpec, watch: Watch, **_: object) -> Iterator[boot.Started]:
    with slots.slot(watch, slots.weight(spec)), boot.cold(saved.gather(spec, watch), watch) as started:
        yield started


def first_verdict(loaded: config.Config, verifier: str, *, cold: bool) -> float:
    verifiers = lookup.select(loaded, [verifier])
    targets = selection.select(loaded.hosts, ["cold" if cold else "saved"])
    heard: list[tuple[Verdict | None, float]] = []

    class Timed(Progress):
        def settled(self, host: str, verdicts: Sequence[Verdict | None]) -> None:
            heard.extend((verdict, time.monotonic()) for verdict in verdicts)

    with (
        store.open_store(loaded.database_url) as opened,
        mock.patch.object(guests, "started", cold_guest) if cold else nullcontext(),
    ):
        began = time.monotonic()
        dispatch.run(opened, verifiers, targets, progress=Timed())
    [(verdict, when)] = heard
    if verdict is not Verdict.PASS:
        raise SystemExit(f"{verifier} was {verdict}, so there is nothing to time")
    return when - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--kernel", choices=[series for series in SUITES if series != "5.10"], default="6.12")
    options = parser.parse_args()
    parts = guests.build(GuestSpec(options.kernel), Watch(say=print))
    print(f"{parts.kernel.label}, {'KVM' if parts.hardware.kvm else 'emulated'}, median of {options.rounds}")
    with tempfile.TemporaryDirectory() as folder:
        path, script = Path(folder, "verifleet.toml"), Path(folder, "uptime.sh")
        entry = f'transport = "lab"\nkernel = "{options.kernel}"\n'
        # A cold guest has no Python standing by, and a host that names one logs in over SSH.
        path.write_text(f'[hosts.saved]\n{entry}[hosts.cold]\n{entry}python = "python3"\n')
        script.write_text(SCRIPT)
        loaded = config.load(path)
        first_verdict(loaded, str(script), cold=False)  # imports, and packing the agent
        for verifier in (str(script), "memory.peak-survives-child"):
            rounds = [
                [first_verdict(loaded, verifier, cold=cold) for cold in (True, False)]
                for _ in range(options.rounds)
            ]
            booted, restored = map(statistics.median, zip(*rounds, strict=True))
            times = f"cold {booted:5.1f} s   saved {restored:4.1f} s"
            print(f"{Path(verifier).name:28} {times}   {booted / restored:.1f}x")


if __name__ == "__main__":
    main()
