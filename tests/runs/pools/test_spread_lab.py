import pytest

from tests.support.kernels import package
from tests.support.project import PASSES
from tests.support.waiting import wait_until
from verifleet.lab import cache, image
from verifleet.lab.kernels import resolving
from verifleet.lab.spec import KernelSpec
from verifleet.lab.watch import Watch

pytestmark = pytest.mark.lab


def own_kernel(folder):
    """Debian's, with just the modules that it boots with, as a file that only this machine has."""
    entry = resolving.ensure(KernelSpec("6.1"), Watch())
    kept = {path.name.split("-", 1)[-1]: path for path in cache.files(entry) if path.name != "modules.ext4"}
    return package(
        folder, {f"lib/modules/{entry.label}/{n}": p.read_bytes() for n, p in kept.items()}, "own.rpm"
    )


def new_cache(folder):
    """With no kernel and no guest. The root image is lent, which saves a minute."""
    folder.mkdir()
    (folder / "images").symlink_to(image.ensure("amd64", Watch()).path.parent)
    return str(folder)


def test_two_runners_with_their_own_caches_give_the_matrix_of_one_machine(pool, tmp_path):
    hosts = {
        "debian": {"transport": "lab", "kernel": "6.12"},
        "own": {"transport": "lab", "kernel": str(own_kernel(tmp_path / "linux"))},
    }
    command = ["run", "memory.max-kills", "memory.peak-reset-keeps-others", "pids.max-stops-forks", "--json"]
    here = {
        "debian": hosts["debian"],
        "own": {"transport": "lab", "kernel": "6.1"},
    }  # which are saved already
    alone = pool.configure({name: {**host, "pool": None} for name, host in here.items()})(*command)
    runners = [pool.runner("--room", 1, VERIFLEET_LAB_CACHE=new_cache(tmp_path / name)) for name in "xy"]
    spread = pool.configure(hosts)(*command)
    assert (spread.status, spread.verdicts) == (1, alone.verdicts)
    assert set(spread.verdicts.values()) == {"PASS", "FAIL", "BLOCKED"}
    assert sorted(runner.took for runner in runners) == [["debian"], ["own"]]
    builds = [[host["facts"]["kernel.build"] for host in ran.json["hosts"]] for ran in (alone, spread)]
    assert builds[0] == builds[1]


def test_a_guest_that_went_with_its_runner_is_not_blamed(pool):
    pool.configure({"g": {"transport": "lab", "kernel": "6.12"}})
    names = [pool.script("1.sh", PASSES), pool.script("2.sh", f"sleep 6; {PASSES}")]
    first = pool.runner()
    command = pool.start("run", *names, "--json")
    wait_until(lambda: first.took and pool("matrix", "--json").verdicts["1", "g"] == "PASS", "a job", 600)
    pool.runner()
    first.kill()
    ran = pool.finish(command)
    assert (ran.status, [cell["attempt_count"] for cell in ran.cells.values()]) == (0, [1, 2])
    lost, _ = pool("show", "2", "g", "--json").json["attempts"]
    assert lost["reason"] == f"interrupted: the runner {first.name} stopped answering"
