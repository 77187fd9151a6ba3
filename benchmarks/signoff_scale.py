"""`signoff` on a store of a million attempts, against the same decision on a store of ten runs.

    python benchmarks/signoff_scale.py [--rounds N]

Each run has 25 hosts, 40 verifiers and a subject of its own. The two stores take turns. Both the whole
command and the query with the decision are timed, since starting Python would hide a slow query.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from verifleet import catalogue, config, inventory
from verifleet.records import Judgement, Reading, Result
from verifleet.signoff.decision import Ruling, decide
from verifleet.signoff.gathering import open_inquiry
from verifleet.store import Store, open_store, tables
from verifleet.store.delivery import Answer
from verifleet.store.evidence import Evidence
from verifleet_agent.verdicts import Verdict

HOSTS, VERIFIERS, SUBJECT = 25, 40, "build-1"
POLICY = 'max_age = "48h"\n[[require]]\nverifiers = ["check-*"]\non_each = ["swap.bytes>0", "swap.bytes=0"]\n'
CONFIG = "".join(
    [
        *(f'[hosts.host-{n}]\ntransport = "local"\nscratch = false\n' for n in range(HOSTS)),
        *(f'[verifiers.check-{n}]\ncommand = ["true"]\n' for n in range(VERIFIERS)),
    ]
)


def record_first_run(store: Store, loaded: config.Config) -> None:
    verifiers = catalogue.select(loaded, ["check-*"])
    run = store.delivery.plan("run", SUBJECT, [(t, verifiers) for t in inventory.select(loaded.hosts, [])])
    passed = Judgement(Result(Verdict.PASS, readings=(Reading("peak", 1 << 26, "bytes"),)))
    for number, errand in enumerate(store.delivery.errands(run)):
        probe = store.delivery.record_probe(errand.host, {"swap.bytes": number % 2}, run=run)
        store.delivery.settle(Answer(pending.id, passed, probe=probe) for pending in errand.pending)


def copy_first_run(store: Store, runs: int) -> None:
    with store.database.writing() as connection:
        for run in range(2, runs + 1):
            for table in (tables.runs, tables.probes, tables.visits, tables.attempts):
                changed = {"run_id": sa.literal(run), "subject": sa.literal(f"build-{run}")}
                columns: dict[str, Any] = {c.name: changed.get(c.name, c) for c in table.c if c.name != "id"}
                if "probe_id" in columns:
                    columns["probe_id"] += HOSTS * (run - 1)
                first = sa.select(*columns.values()).where(table.c.get("run_id", tables.runs.c.id) == 1)
                connection.execute(
                    table.insert().from_select(list(columns), first.order_by(*table.primary_key))
                )


def whole_command(folder: Path) -> None:
    arguments = ["--config", "verifleet.toml", "--db", config.load(folder / "verifleet.toml").database_url]
    command = [sys.executable, "-m", "verifleet", *arguments, "signoff", "policy.toml", "--subject", SUBJECT]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def query_and_decision(folder: Path) -> None:
    loaded = config.load(folder / "verifleet.toml")
    with open_store(loaded.database_url) as store:
        evidence = Evidence(store.database)
        decision = decide(open_inquiry(folder / "policy.toml", SUBJECT, loaded, evidence).dossier(evidence))
    if decision.ruling is not Ruling.ACCEPTED:
        raise SystemExit(f"The decision was {decision.ruling}, so there is nothing to time")


def seconds(work: Callable[[Path], None], folder: Path) -> float:
    began = time.perf_counter()
    work(folder)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        folders = {runs: Path(scratch, str(runs)) for runs in (10, 1000)}
        for runs, folder in folders.items():
            folder.mkdir()
            (folder / "policy.toml").write_text(POLICY)
            (folder / "verifleet.toml").write_text(CONFIG)
            loaded = config.load(folder / "verifleet.toml")
            with open_store(loaded.database_url) as store:
                record_first_run(store, loaded)
                copy_first_run(store, runs)
                with store.database.reading() as connection:
                    stored = connection.scalar(sa.select(sa.func.count()).select_from(tables.attempts))
            print(f"{runs} runs: {stored:,} attempts")
        for work in (whole_command, query_and_decision):
            times = [[seconds(work, folder) for folder in folders.values()] for _ in range(rounds)]
            small, large = map(statistics.median, zip(*times, strict=True))
            print(f"{work.__name__}, medians: {small:.3f} s, {large:.3f} s, ratio {large / small:.2f}")


if __name__ == "__main__":
    main()
