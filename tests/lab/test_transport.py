"""Lab hosts through the real command line."""

import signal
from pathlib import Path
from threading import Event

import pytest

from tests.support.past import verifier
from tests.support.project import PASSES
from tests.support.waiting import is_running, wait_until
from verifleet import config
from verifleet.errors import Unreachable
from verifleet.hosts import selection
from verifleet.lab import grid, guests, spec, workdirs
from verifleet.lab.watch import GuestLost, Watch
from verifleet.results.records import RunKind
from verifleet.store import open_store
from verifleet.transports.lab import connect
from verifleet.web.panels import Panels
from verifleet.web.views import RunViews

NIGHTLY = Path(__file__).parents[2] / "examples/nightly.toml"


def lab(kernel, **more):
    return {"transport": "lab", "kernel": kernel, **more}


def qemus_of(process):
    pids = [
        pid for file in Path(f"/proc/{process.pid}/task").glob("*/children") for pid in read(file).split()
    ]
    return [int(pid) for pid in pids if "-loadvm" in read(Path(f"/proc/{pid}/cmdline"))]


def read(path):
    try:
        return path.read_text()
    except OSError:  # it has just ended
        return ""


def test_the_command_on_a_cells_panel_names_the_kernel_that_was_given(project):
    project.configure({"k": lab("6.12")})
    [target] = selection.in_the_lab(
        selection.select(config.load(project.folder / "verifleet.toml").hosts, []), "6.1", keep_failed=False
    )
    with open_store(project.database_url) as store:
        views = RunViews(
            store, store.results.matrix(store.delivery.plan(RunKind.RUN, None, [(target, [verifier("v")])]))
        )
        assert "verifleet run v --on k --kernel=6.1<" in Panels(views, served=True).named("v", "k")


@pytest.mark.parametrize("kernel", [None, "6.1"])
def test_lab_build_is_advised_only_if_it_would_boot_the_kernel_that_failed(project, monkeypatch, kernel):
    def never_boots(*arguments, **options):
        raise GuestLost("The guest stopped while it was booting", "")

    monkeypatch.setattr(guests, "started", never_boots)
    hosts = config.load(project.configure({"k": lab("6.12")}).folder / "verifleet.toml").hosts
    [target] = selection.in_the_lab(selection.select(hosts, []), kernel, keep_failed=False)
    with pytest.raises(Unreachable) as lost, connect(target.host, [], Event()):
        pass
    assert ("lab build k" in lost.value.next_step) == (kernel is None)


def test_the_nightly_example_covers_every_axis():
    specs = [host.guest for host in config.load(NIGHTLY).hosts.values()]
    assert len(set(specs)) >= 24
    assert {(s.kernel, s.cgroup) for s in specs} >= {
        (k, m) for k in spec.SUITES for m in ("v1", "hybrid", "v2")
    }
    assert {s.container for s in specs} == {None, "unprivileged", "privileged", "host-cgroupns"}
    assert all(len({getattr(s, axis) for s in specs}) > 1 for axis in (*grid.AXES, "packages"))


@pytest.mark.lab
def test_each_kind_of_guest_measures_or_says_why_not(project):
    project.configure(
        {
            "user": lab("6.12", login="user"),
            "podman": lab("6.12", container=["unprivileged", "privileged"]),
            "old": lab("5.10", cgroup=["hybrid", "v2"]),
        }
    )
    cells = project("run", "memory.peak-survives-child", "--json").json["cells"]
    assert {cell["host"]: (cell["verdict"], cell["cause"]) for cell in cells} == {
        "user": ("PASS", None),
        "podman-unprivileged": ("BLOCKED", "read-only"),
        "podman-privileged": ("PASS", None),
        "old-hybrid": ("BLOCKED", "held-by-v1"),
        "old-v2": ("BLOCKED", "missing-interface"),
    }


@pytest.mark.lab
def test_a_guest_that_is_not_what_its_label_says_is_reported(project):
    project.configure({"k": lab("6.12", cgroup="hybrid")})
    ran = project("run", project.script("fine.sh", PASSES))
    assert (ran.status, "the memory controller is on v2" in " ".join(ran.stdout.split())) == (0, True)


@pytest.mark.lab
def test_a_pass_from_a_guest_that_is_not_what_was_asked_for_proves_nothing(project):
    project.configure({"k": lab("5.10", via=["setpriv", "--reuid=1000", "--regid=1000", "--clear-groups"])})
    ran = project("run", project.script("fine.sh", PASSES), "--subject", "rc1", "--json")
    assert (ran.status, ran.json["broken_promises"]) == (3, [{"host": "k", "promise": "root"}])
    assert (
        project(
            "signoff", project.write("p.toml", '[[require]]\nverifiers = "fine.sh"'), "--subject", "rc1"
        ).status
        == 3
    )


@pytest.mark.lab
def test_a_panic_is_a_kernel_fault_with_the_console_and_the_rest_run_on_a_fresh_guest(project):
    project.configure({"k": lab("5.10")})
    warn = "echo '<2>WARNING: on the way down' > /dev/kmsg"
    scripts = [
        project.script("a.sh", PASSES),
        project.script("b.sh", f"touch /root/mark; sync; {warn}; echo c > /proc/sysrq-trigger"),
        project.script("c.sh", f"test ! -e /root/mark && {PASSES}"),
        project.script("d.sh", "echo o > /proc/sysrq-trigger; sleep 60"),
        *(project.script(name, PASSES, needs=["swap.bytes>0"]) for name in ("e.sh", "f.sh")),
    ]
    ran = project("run", *scripts, "--keep-failed", "--json")
    assert ran.status == 1
    assert list(ran.verdicts.values()) == ["PASS", "FAIL", "PASS", "ERROR", "BLOCKED", "BLOCKED"]
    assert "k: its guest could not be kept. It has stopped" in ran.stderr
    assert "its guest is kept" not in ran.stderr
    assert (ran.cells["b", "k"]["unfinished"], ran.cells["b", "k"]["failures"]) == (
        "ERROR",
        [
            {"text": "WARNING: on the way down", "kernel_fault": "warning"},
            {"text": "Kernel panic - not syncing: sysrq triggered crash", "kernel_fault": "panic"},
        ],
    )
    assert "sysrq_handle_crash" in project("show", "b", "k", "--json").stdout


@pytest.mark.lab
def test_a_fault_that_the_agent_cannot_read_or_that_kills_it_early_is_seen_on_the_console(project):
    stall = "INFO: task x:1 blocked for more than 120 seconds."
    on_request = f"(until [ -e /tmp/go ]; do sleep .1; done; echo '<3>{stall}' >/dev/kmsg; touch /tmp/said)"
    as_user = f'{on_request} <&- >&- 2>&- & exec setpriv --reuid=1000 --regid=1000 --clear-groups "$@"'
    project.configure(
        {
            "user": lab("5.10", via=["sh", "-c", as_user, "sh"]),
            "doomed": lab("5.10", via=["sh", "-c", "echo c > /proc/sysrq-trigger", "sh"]),
        }
    )
    stalls = project.script("a.sh", f"touch /tmp/go; until [ -e /tmp/said ]; do sleep .1; done; {PASSES}")
    ran = project("run", stalls, project.script("b.sh", PASSES), "--json")
    assert ran.cells["a", "user"]["failures"] == [{"text": stall, "kernel_fault": "stall"}]
    assert ran.verdicts["b", "user"] == "PASS"
    assert "sysrq triggered crash" in ran.cells["a", "doomed"]["reason"]


@pytest.mark.lab
def test_a_guest_that_never_boots_is_unreachable_with_the_end_of_its_console(project):
    project.configure({"broken": lab("5.10", cmdline="root=/dev/absent"), "sound": lab("5.10")})
    ran = project("run", project.script("a.sh", PASSES), "--json")
    assert (ran.status, ran.verdicts) == (3, {("a", "broken"): "UNREACHABLE", ("a", "sound"): "PASS"})
    assert "mounting /dev/absent on /root failed" in ran.cells["a", "broken"]["reason"]


@pytest.mark.lab
@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGINT])
def test_no_guest_outlives_its_coordinator(project, death):
    guests.build(spec.GuestSpec("5.10"), Watch())
    project.configure({"k": lab("5.10")})
    script = project.script("slow.sh", "echo running > /dev/ttyS0; sleep 800", timeout=900)
    with project.start("run", script) as coordinator:
        try:
            [qemu] = wait_until(lambda: qemus_of(coordinator), "a guest", 800)
            folder = Path(f"/proc/{qemu}/cwd").resolve()
            wait_until(lambda: "running" in read(folder / "console.log"), "the verifier", 300)
            coordinator.send_signal(death)
            wait_until(lambda: not is_running(qemu), "the guest to end")
        finally:
            coordinator.kill()
    wait_until(lambda: workdirs.sweep() or not folder.exists(), "its folder to be swept")
