"""The reading commands on a store of a million attempts, against the same on a store of ten runs.

    .venv/bin/python -m benchmarks.store_scale [--attempts N] [--rounds N] [--only sqlite|postgresql]

A run is 25 verifiers on 20 hosts. The history is the worst for looking back: some cells were never measured,
some were last measured in the very first run, one host has not answered since then, one never has, and the
verifier that `where` asks about was edited before the last run. Every answer is checked.

Times are medians of interleaved rounds, both for the whole command and with Python's start and imports left
out, since those would hide a slow query. It exits 1 if a command takes 1.5 times as long or more.
"""

import argparse
import gc
import io
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from benchmarks.releases import ROOT, compile_as_installed
from tests.support.postgres import running_postgres
from verifleet import config
from verifleet.catalogue import lookup
from verifleet.cli.group import cli
from verifleet.hosts import selection
from verifleet.results.records import RunKind
from verifleet.results.result import Judgement, Reading, Result
from verifleet.runs import probing
from verifleet.store import Store, open_store, tables
from verifleet.store.settling import Answer
from verifleet_agent.contract.verdicts import Cause, Verdict

TARGET = 1.5
HOSTS = [f"h{number:02}" for number in range(20)]
VERIFIERS = [f"v{number:02}" for number in range(25)]
NEVER_REACHED, LONG_GONE, NEVER_MEASURES = HOSTS[:3]
LONG_LOST, REGRESSES, EDITED = VERIFIERS[:3]
POLICY = f'[[require]]\nverifiers = ["v1*", "v2*"]\non_each = {HOSTS[3:]}\n'
CHANGES = {"lost": 25 + 17, "regressed": 17}

Check = Callable[[Any], bool]


def counts(key: str, field: str, expected: dict[str, int]) -> Check:
    return lambda answer: Counter(item[field] for item in answer[key]) == expected


COMMANDS: dict[str, Check] = {
    "matrix": counts("cells", "verdict", {"PASS": 23 * 17, "FAIL": 17, "BLOCKED": 42, "UNREACHABLE": 50}),
    "diff": counts("changes", "kind", CHANGES),
    f"where {EDITED} --cached": counts("hosts", "standing", {"proven": 17, "no": 1, "unknown": 2}),
    "signoff policy.toml --subject last": lambda answer: answer["decision"] == "ACCEPTED",
    f"history {EDITED} --last 10": lambda answer: [len(h["attempts"]) for h in answer["hosts"]] == [10] * 20,
}
AFTER_A_PARTIAL_RUN = {"diff": counts("changes", "kind", {"lost": 42, "removed": 500 - 42 - 19})}


def result(verifier: str, host: str, subject: str) -> Result:
    if host == NEVER_MEASURES or (verifier == LONG_LOST and subject != "first"):
        return Result(Verdict.BLOCKED, "not here", Cause.REPORTED)
    readings = tuple(Reading(f"peak_{number}", 67108864 + number, "bytes") for number in range(4))
    fails = verifier == REGRESSES and subject == "last"
    return Result(Verdict.FAIL if fails else Verdict.PASS, readings=readings)


def add_run(
    store: Store, subject: str, patterns: Sequence[str] = ("v*",), kind: RunKind = RunKind.NIGHTLY
) -> int:
    """Through the same writes as a real run."""
    edition = "true" if subject in ("last", "partial") else "false"
    Path("verifleet.toml").write_text(
        "".join(f'[hosts.{name}]\ntransport = "local"\nscratch = false\n' for name in HOSTS)
        + "".join(f'[verifiers.{v}]\ncommand = ["{edition if v == EDITED else "true"}"]\n' for v in VERIFIERS)
    )
    loaded = config.load(None)
    verifiers, delivery = lookup.select(loaded, patterns), store.delivery
    run = delivery.plan(kind, subject, [(target, verifiers) for target in selection.select(loaded.hosts, [])])
    facts = probing.probe_tree(Path("/")).facts
    for share in delivery.shares(run):
        if share.host != NEVER_REACHED and (share.host != LONG_GONE or subject == "first"):
            probe = delivery.record_probe(loaded.hosts[share.host], facts, run=run)
            delivery.settle(
                Answer(each.id, Judgement(result(each.verifier.name, share.host, subject)), probe=probe)
                for each in share.pending
            )
    delivery.finish(run)
    return run


def copy_run(store: Store, run: int, times: int) -> None:
    """Repeats the newest run inside the database, which is many times faster."""
    runs, probes, visits, attempts = tables.runs, tables.probes, tables.visits, tables.attempts
    with store.database.writing() as connection:
        row = connection.execute(runs.select().filter_by(id=run)).one()._asdict()
        numbers = range(run + 1, run + times + 1)
        connection.execute(runs.insert(), [{**row, "id": n, "subject": f"build {n}"} for n in numbers])
        nth = runs.c.id - run
        size = {
            table: connection.scalar(sa.select(sa.func.count()).where(table.c.run_id == run))
            for table in (probes, attempts)
        }
        for table in (probes, visits, attempts):
            steps = {"run_id": 1, "probe_id": size[probes], "id": size.get(table)}
            columns = [c + nth * steps[c.name] if c.name in steps else c for c in table.c]
            copies = (
                sa.select(*columns).join_from(runs, table, sa.true()).where(table.c.run_id == run, nth > 0)
            )
            connection.execute(table.insert().from_select(table.c.keys(), copies))
        if not store.database.is_sqlite:
            for name in ("runs", "probes", "attempts"):
                connection.exec_driver_sql(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}")
            connection.exec_driver_sql("ANALYZE")  # as autovacuum would have, long since


def fill(url: str, runs: int) -> int:
    with open_store(url) as store:
        add_run(store, "first")
        copy_run(store, add_run(store, "second"), runs - 3)
        add_run(store, "last")
        with store.database.reading() as connection:
            return connection.execute(sa.select(sa.func.count()).select_from(tables.attempts)).scalar_one()


def whole(arguments: list[str]) -> str:
    return subprocess.run(
        [sys.executable, "-m", "verifleet", *arguments], stdout=subprocess.PIPE, text=True
    ).stdout


def started(arguments: list[str]) -> str:
    with redirect_stdout(io.StringIO()) as printed:
        cli.main(arguments, standalone_mode=False)
    return printed.getvalue()


def race(label: str, command: str, check: Check, urls: list[str], rounds: int) -> bool:
    def seconds(way: Callable[[list[str]], str], url: str) -> float:
        gc.collect()  # or a full collection may fall on the same store in every round
        began = time.perf_counter()
        answer = way([*command.split(), "--db", url, "--json"])
        took = time.perf_counter() - began
        if not check(json.loads(answer)):
            sys.exit(f"{command} gave a wrong answer: {answer[:500]}")
        return took

    line = f"  {label:28}"
    ratios: list[float] = []
    for way, times in ((started, 3 * rounds), (whole, rounds)):
        samples = [[seconds(way, url) for url in urls] for _ in range(times)]
        small, large = map(statistics.median, zip(*samples, strict=True))
        ratios.append(large / small)
        line += f"{small * 1000:8.0f} ->{large * 1000:5.0f} ms {ratios[-1]:5.2f}x"
    print(line, flush=True)
    return max(ratios) < TARGET


@contextmanager
def two_databases(kind: str) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("policy.toml").write_text(POLICY)
        if kind == "sqlite":
            yield [f"sqlite:///{folder}/{name}.db" for name in ("small", "large")]
        else:
            with running_postgres() as server:
                yield [server.new_database(), server.new_database()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--attempts", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    options = parser.parse_args()
    compile_as_installed(ROOT)
    met = []
    for kind in [options.only] if options.only else ["sqlite", "postgresql"]:
        with two_databases(kind) as urls:
            runs = max(options.attempts // (len(HOSTS) * len(VERIFIERS)), 10)
            title = f"{kind}: {fill(urls[0], 10):,} -> {fill(urls[1], runs):,} attempts"
            print(f"{title}\n{'once started':>55}{'whole command':>26}", flush=True)
            met += [race(c.split()[0], c, check, urls, options.rounds) for c, check in COMMANDS.items()]
            for url in urls:
                with open_store(url) as store:
                    add_run(store, "partial", [EDITED], RunKind.RUN)
            for command, check in AFTER_A_PARTIAL_RUN.items():
                met.append(race(f"{command} after a partial run", command, check, urls, options.rounds))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
