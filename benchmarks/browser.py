"""How soon the HTML export of a large fleet is usable, and how fast it filters, in Chromium.

    python -m benchmarks.browser [--hosts 200] [--verifiers 100] [--against COMMIT]

The results in the store are generated: this measures the page, not any kernel. Exits 1 if a limit is missed.
With --against, that commit exports the same results in turn, from a store that its own benchmark filled.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.releases import ROOT, compile_as_installed, importing_from, unpacked
from verifleet.catalogue.verifier import Verifier
from verifleet.hosts.host import Host
from verifleet.hosts.selection import Target
from verifleet.results.records import Output, RunKind
from verifleet.results.result import Judgement, Reading, Result
from verifleet.store import Store
from verifleet.store.settling import Answer
from verifleet_agent.contract import needs
from verifleet_agent.contract.facts import FACTS, Facts
from verifleet_agent.contract.messages import Program
from verifleet_agent.contract.verdicts import Verdict

OPEN_LIMIT_MS, FILTER_LIMIT_MS = 2000, 200
AREAS = ("core", "cpu", "io", "memory", "pids")
NEEDS: tuple[list[str], ...] = ([], ["cgroup.mode=v2"], ["swap.bytes>0"], ["kernel.version>=6.1"])
FILL = """
import sys
from benchmarks.browser import fill
from verifleet.store import open_store
with open_store(sys.argv[1]) as store: fill(store, *map(int, sys.argv[2:]))
"""

# Every figure is by the page's own clock, and ends once the frame that shows the result has been drawn.
DRAWN = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
UNTIL_USABLE = f"""addEventListener("DOMContentLoaded", async () => {{
    {DRAWN} window.usableAt = document.getElementById("shown").textContent && performance.now();
}})"""
ACT = f"""async ([selector, text, awaited]) => {{
    const element = document.querySelector(selector), start = performance.now();
    if (text === null) element.click();
    else {{ element.value = text; element.dispatchEvent(new Event("input", {{ bubbles: true }})); }}
    while (!document.querySelector(awaited)) await new Promise((done) => setTimeout(done));
    {DRAWN} return performance.now() - start;
}}"""
FILTERED, HIDDEN_HOST, CLEARED = "#clear:not([hidden])", "#grid .host[hidden]", "#clear[hidden]"
STEPS = {
    "filter by text": ("#text", "memory", FILTERED),
    "clear the text": ("#clear", None, CLEARED),
    "filter by host condition": ("#on", "cgroup.mode=v2, kernel.version>=6.1", HIDDEN_HOST),
    "clear the condition": ("#clear", None, CLEARED),
    "filter by verdict": ("[data-verdict=FAIL]", None, FILTERED),
    "clear the verdict": ("#clear", None, CLEARED),
    "filter to disagreement": ("#disagree", None, FILTERED),
    "clear the disagreement": ("#clear", None, CLEARED),
    "open a cell": ("#grid td.PASS", None, "#detail h2"),
}


def facts_of(number: int) -> Facts:
    version = ("5.10.247", "6.1.158", "6.12.57", "6.18.2")[number % 4]
    return {
        **dict.fromkeys(FACTS),
        "kernel.release": f"{version}-amd64",
        "kernel.version": version,
        "cgroup.mode": ("v2", "v2", "hybrid", "v2", "v1")[number % 5],
        "swap.bytes": (number % 3 == 0) << 30,
        "container": number % 7 == 0,
        "root": True,
    }


def answer(attempt: int, verifier: Verifier, facts: Facts, probe: int, chance: random.Random) -> Answer:
    if obstacles := needs.obstacles(verifier.needs, facts, scratch=False):
        return Answer(attempt, Judgement(Result.blocked(obstacles[0])), probe=probe)
    peak = chance.randrange(64 << 20, 66 << 20)
    readings = (Reading("peak", peak, "bytes"), Reading("events", chance.randrange(9)))
    failed = chance.random() < 0.002
    result = Result(Verdict.FAIL if failed else Verdict.PASS, f"the peak was {peak}", readings=readings)
    output = Output(f'{{"verdict": "{result.verdict}", "readings": {{"peak": {peak}}}}}\n'.encode())
    return Answer(attempt, Judgement(result), output, probe, chance.random(), int(failed))


def fill(store: Store, hosts: int, verifiers: int, runs: int) -> None:
    chance = random.Random(1)
    catalogue = [
        Verifier.make(f"{AREAS[n % 5]}.claim-{n:03}", f"Claim {n} holds", "json", Program(60, NEEDS[n % 4]))
        for n in range(verifiers)
    ]
    for _ in range(runs):
        cells = [(Target(Host(f"host-{number:03}", "local")), catalogue) for number in range(hosts)]
        run = store.delivery.plan(RunKind.NIGHTLY, None, cells)
        for number, share in enumerate(store.delivery.shares(run)):
            facts = facts_of(number)
            probe = store.delivery.record_probe(Host(share.host, "local"), facts, run=run)
            store.delivery.settle(answer(p.id, p.verifier, facts, probe, chance) for p in share.pending)
        store.delivery.finish(run)


def measure(page: Page, file: Path, cells: int) -> dict[str, float]:
    page.add_init_script(UNTIL_USABLE)
    page.goto(file.as_uri())
    times = {"open until usable": page.wait_for_function("() => window.usableAt").json_value()}
    if (found := sum(map(int, page.locator("[data-verdict] span:last-child").all_text_contents()))) != cells:
        sys.exit(f"The page has {found} cells, not {cells}")
    return times | {name: page.evaluate(ACT, step) for name, step in STEPS.items()}


def exporter(tree: Path, file: Path, asked: argparse.Namespace) -> Callable[[], float]:
    """Fills a store with that tree's code. What it returns times the whole command that exports it."""
    url = f"sqlite:///{file}.db"

    def seconds_of(*arguments: str) -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], cwd=tree, env=importing_from(tree), check=True)
        return time.perf_counter() - began

    compile_as_installed(tree)
    seconds_of("-c", FILL, url, *map(str, (asked.hosts, asked.verifiers, asked.runs)))
    return partial(seconds_of, "-m", "verifleet", "--db", url, "export", "--format=html", f"--output={file}")


def export(file: Path, asked: argparse.Namespace) -> None:
    with unpacked(asked.against) if asked.against else nullcontext() as tree:
        both = [exporter(ROOT, file, asked), *([exporter(tree, tree / "then.html", asked)] if tree else [])]
        rounds = [[seconds() for seconds in both] for _ in range(asked.repeats)]
    ours, *earlier = map(statistics.median, zip(*rounds, strict=True))
    print(f"export: {ours:.1f} s, {file.stat().st_size / 1e6:.1f} MB")
    for seconds in earlier:
        print(f"{asked.against} takes {seconds:.1f} s, so this takes {ours / seconds:.3f} times as long")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in (("hosts", 200), ("verifiers", 100), ("runs", 3), ("repeats", 5)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--against", metavar="COMMIT")
    asked = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("Chromium is not on PATH: run `make setup`")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder, "matrix.html")
        print(f"{asked.hosts} hosts x {asked.verifiers} verifiers, {asked.runs} runs; {os.cpu_count()} cores")
        export(file, asked)
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        samples = []
        for _ in range(asked.repeats):
            with browser.new_page(viewport={"width": 1920, "height": 1080}) as page:
                samples.append(measure(page, file, asked.hosts * asked.verifiers))
        print(f"Chromium {browser.version}, load average {os.getloadavg()[0]:.1f}")
    print(f"{'':28}{'median':>10}{'worst':>10}  median / limit")
    missed = False
    for name in samples[0]:
        times = [sample[name] for sample in samples]
        median, limit = statistics.median(times), OPEN_LIMIT_MS if "usable" in name else FILTER_LIMIT_MS
        missed |= median > limit
        print(f"{name:28}{median:7.0f} ms{max(times):7.0f} ms  {median / limit:.2f}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
