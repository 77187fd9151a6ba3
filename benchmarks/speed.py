"""Trivial `json` scripts on aliases of one loopback sshd: Verifleet against the floor, Fabric and pyinfra.

    .venv/bin/python -m benchmarks.speed [--repeat N] [--size 20x200] [--without pyinfra] [--against COMMIT]

Every contender is a whole process, started cold, and every result is checked. Times are medians of
interleaved rounds. The floor is one `ssh HOST sh` for each host, which runs all the scripts.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.releases import ROOT, compile_as_installed, importing_from, unpacked
from tests.support.project import Project
from tests.support.redis import running_redis
from tests.support.sshd import running_sshd
from tests.support.worker import running_worker

HERE = Path(__file__).parent
PYINFRA = HERE.parent / ".tools" / "pyinfra"
SSHD_SETTINGS = (
    "MaxStartups 500",  # the others do not queue
    # Left to itself, `ssh` would choose a costly post-quantum exchange that Paramiko lacks.
    "KexAlgorithms curve25519-sha256,curve25519-sha256@libssh.org",
)

FABRIC = """
import json, fabric
hosts, commands = json.load(open("work.json"))
group = fabric.ThreadingGroup(*hosts, config=fabric.Config(runtime_ssh_path="home/.ssh/config"))
for command in commands:
    group.run(command, in_stream=False)
"""
LEAST = r"""
import gc; gc.disable()
import concurrent.futures, json, shlex, fabric, sqlalchemy
hosts, commands = json.load(open("work.json"))
each = list(map(shlex.split, commands))
loop = f"import os\nfor c in {each}: os.waitpid(os.posix_spawnp(c[0], c, os.environ), 0)"
def run(host):
    connection = fabric.Connection(host, config=fabric.Config(runtime_ssh_path="home/.ssh/config"))
    connection.open()
    return connection.client.exec_command(shlex.join(["python3", "-IS", "-c", loop]))[1].read().decode()
print("".join(concurrent.futures.ThreadPoolExecutor(len(hosts)).map(run, hosts)))
gc.freeze()
"""
PYINFRA_DEPLOY = """
import json, os
from pyinfra.operations import python, server
results = [server.shell(commands=[command]) for command in json.load(open("work.json"))[1]]
python.call(function=lambda: os.write(1, "".join(r.stdout + "\\n" for r in results).encode()))
"""


@dataclass(frozen=True)
class Work:
    project: Any
    sshd: Any
    hosts: list[str]
    scripts: list[str]

    @property
    def commands(self) -> list[str]:
        return [shlex.join(["sh", "-c", script]) for script in self.scripts]


@dataclass(frozen=True)
class Contender:
    command: list[str]
    answers: Callable[[str], list[int]]  # the `n` reading of each PASS in the output
    before: Callable[[], object] = lambda: None


def printed_records(output: str) -> list[int]:
    records = (json.loads(line) for line in output.splitlines() if line.startswith("{"))
    return [record["readings"]["n"] for record in records if record["verdict"] == "PASS"]


def matrix_cells(output: str) -> list[int]:
    return [cell["readings"]["n"] for cell in json.loads(output)["cells"] if cell["verdict"] == "PASS"]


@contextmanager
def floor(work: Work) -> Iterator[Contender]:
    work.project.write("all.sh", "\n".join(work.commands) + "\n")
    each = (
        'for h; do ssh -F home/.ssh/config "$h" sh <all.sh >"floor.$h" & done; wait; cat floor.*; rm floor.*'
    )
    yield Contender(["sh", "-c", each, "sh", *work.hosts], printed_records)


@contextmanager
def fabric(work: Work) -> Iterator[Contender]:
    yield Contender([sys.executable, "-c", FABRIC], printed_records)


@contextmanager
def least(work: Work) -> Iterator[Contender]:
    """Our libraries' imports, a login and a Python for each host, and the scripts. It keeps nothing."""
    yield Contender([sys.executable, "-c", LEAST], printed_records)


@contextmanager
def pyinfra(work: Work) -> Iterator[Contender]:
    """From an environment of its own, since it pins an older Paramiko."""
    if not (PYINFRA / "bin/pyinfra").exists():
        subprocess.run([sys.executable, "-m", "venv", PYINFRA], check=True)
        pinned = HERE / "pyinfra-requirements.txt"
        subprocess.run([PYINFRA / "bin/pip", "install", "--quiet", "-r", pinned], check=True)
    deploy = work.project.write("deploy.py", PYINFRA_DEPLOY)
    inventory = work.project.write("inventory.py", f"hosts = {work.hosts!r}")
    yield Contender(
        [str(PYINFRA / "bin/pyinfra"), "-y", "--parallel", "200", inventory, deploy], printed_records
    )


def _verifleet(config: str, before: Callable[[], object] = lambda: None) -> Contender:
    program = str(Path(sys.executable).with_name("verifleet"))
    return Contender([program, "--config", config, "run", "scripts", "--json"], matrix_cells, before)


def _configure(work: Work, name: str, host: dict[str, object], **more: object) -> str:
    # Hundreds of agents share this machine's cores, so they get longer to answer than real hosts need.
    work.project.configure(dict.fromkeys(work.hosts, host | {"connect_timeout": 120}), **more)
    (work.project.folder / "verifleet.toml").rename(work.project.folder / name)
    return name


@contextmanager
def verifleet(work: Work) -> Iterator[Contender]:
    yield _verifleet(_configure(work, "ssh.toml", {"transport": "ssh"}))


@contextmanager
def verifleet_cold(work: Work) -> Iterator[Contender]:
    """No database yet, and no agent on the host."""

    def forget() -> None:
        for folder in (work.project.folder / ".verifleet", work.sshd.folder / "home/.local"):
            shutil.rmtree(folder, ignore_errors=True)

    yield _verifleet(_configure(work, "ssh.toml", {"transport": "ssh"}), forget)


@contextmanager
def verifleet_celery(work: Work) -> Iterator[Contender]:
    """The workers are already running, as a fleet's are."""
    with running_redis(work.project.folder / "redis") as redis, ExitStack() as workers:
        for host in work.hosts:
            workers.enter_context(running_worker(work.project.folder / host, host, redis.url))
        yield _verifleet(_configure(work, "celery.toml", {"transport": "celery"}, broker=redis.url))


Entrant = Callable[[Work], AbstractContextManager[Contender]]


def earlier(tree: Path) -> Entrant:
    """Another release, with a database of its own."""

    @contextmanager
    def verifleet_then(work: Work) -> Iterator[Contender]:
        ours = _verifleet(_configure(work, "then.toml", {"transport": "ssh"}))
        search = f"PYTHONPATH={importing_from(tree)['PYTHONPATH']}"
        program = ["env", search, "VERIFLEET_DB=sqlite:///then.db", sys.executable, "-m", "verifleet"]
        yield Contender([*program, *ours.command[1:]], matrix_cells)

    compile_as_installed(tree)
    return verifleet_then


RACES: list[tuple[int, int, list[Entrant]]] = [
    (1, 1, [floor, least, verifleet_cold, verifleet, fabric, pyinfra]),
    (20, 20, [floor, least, verifleet, fabric, pyinfra]),
    (20, 200, [floor, least, verifleet, verifleet_celery, fabric, pyinfra]),
    (200, 200, [floor, verifleet]),
]


def prepare(folder: Path, sshd: Any, hosts: int, scripts: int) -> Work:
    project = Project(folder)
    work = Work(
        project,
        sshd,
        [f"h{number}" for number in range(hosts)],
        [f"""echo '{{"verdict": "PASS", "readings": {{"n": {n}}}}}'""" for n in range(scripts)],
    )
    project.env["HOME"] = str(folder / "home")
    options = {"HostName": "127.0.0.1", "Port": sshd.port, "User": sshd.user, "IdentityFile": sshd.identity}
    options["UserKnownHostsFile"] = sshd.known_hosts
    project.write("home/.ssh/config", "Host h*\n" + "".join(f"  {k} {v}\n" for k, v in options.items()))
    project.write("work.json", json.dumps([work.hosts, work.commands]))
    for number, script in enumerate(work.scripts):
        project.script(f"scripts/s{number:03}.sh", script)
    return work


def measure(contender: Contender, work: Work) -> tuple[float, float, int]:
    """Seconds, CPU seconds of the process and its children, and its peak resident bytes."""
    contender.before()
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.perf_counter()
        process = subprocess.Popen(
            contender.command, cwd=work.project.folder, env=work.project.env, stdout=out, stderr=err
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        out.seek(0)
        err.seek(0)
        expected = sorted(list(range(len(work.scripts))) * len(work.hosts))
        if status or sorted(contender.answers(out.read())) != expected:
            sys.exit(f"{contender.command[0]} did not return every result:\n{err.read()[-2000:]}")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def race(work: Work, entrants: list[Entrant], repeat: int) -> None:
    rounds: dict[str, list[tuple[float, float, int]]] = {entrant.__name__: [] for entrant in entrants}
    with ExitStack() as stack:
        contenders = {entrant.__name__: stack.enter_context(entrant(work)) for entrant in entrants}
        for name in contenders.keys() & {"verifleet", "verifleet_celery", "verifleet_then"}:
            measure(contenders[name], work)  # once unmeasured, so that the hosts have the agent
        for _ in range(repeat):
            for name, contender in contenders.items():
                rounds[name].append(measure(contender, work))
    base = statistics.median(seconds for seconds, _, _ in rounds["floor"])
    print(f"\n{len(work.hosts)} hosts x {len(work.scripts)} scripts")
    for name, samples in rounds.items():
        seconds, cpu, memory = map(statistics.median, zip(*samples, strict=True))
        print(
            f"  {name:18}{seconds:7.2f} s{seconds / base:6.2f} x floor{cpu:7.2f} s CPU{memory / 1e6:5.0f} MB"
        )


def start_up() -> None:
    commands = {
        "import click": [sys.executable, "-c", "import click"],
        "verifleet --help": [str(Path(sys.executable).with_name("verifleet")), "--help"],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(21):
        for name, command in commands.items():
            began = time.perf_counter()
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            times[name].append(time.perf_counter() - began)
    base, ours = map(statistics.median, times.values())
    print(
        f"verifleet --help: {ours * 1000:.0f} ms, {ours / base:.2f} x `import click` ({base * 1000:.0f} ms)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--size", action="append", help="such as 20x200; by default all")
    parser.add_argument("--without", action="append", default=[], help="a contender to leave out")
    parser.add_argument("--against", metavar="COMMIT", help="that release runs too, as verifleet_then")
    options = parser.parse_args()
    compile_as_installed(ROOT)
    start_up()
    with (
        tempfile.TemporaryDirectory() as folder,
        running_sshd(Path(folder, "sshd"), *SSHD_SETTINGS) as sshd,
        unpacked(options.against) if options.against else nullcontext() as tree,
    ):
        others = [earlier(tree)] if tree else []
        for hosts, scripts, entrants in RACES:
            size = f"{hosts}x{scripts}"
            if size in (options.size or [size]):
                chosen = [entrant for entrant in entrants if entrant.__name__ not in options.without]
                race(prepare(Path(folder, size), sshd, hosts, scripts), chosen + others, options.repeat)


if __name__ == "__main__":
    main()
