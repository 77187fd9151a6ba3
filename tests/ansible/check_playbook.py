"""The whole playbook against a lab guest. It takes minutes and needs a package index, so it runs by name:

pytest -s tests/ansible/check_playbook.py
"""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.project import Project
from tests.support.redis import Redis
from tests.support.waiting import accepts_connections, free_port, wait_until
from verifleet.lab import guests
from verifleet.lab.spec import GuestSpec

ROOT = Path(__file__).parents[2]
PEAK = "memory.peak-survives-child"
WORKER = "verifleet-worker.service"
AS_COORDINATOR = (
    "systemd-run --quiet --pipe --wait --uid verifleet-coordinator"
    " -p EnvironmentFile=/etc/verifleet/coordinator.env /usr/local/bin/verifleet"
)
SLOW = 600

pytestmark = [pytest.mark.lab, pytest.mark.timeout(3600)]


class Site:
    """One guest in every part: coordinator, runner, the worker `edge`, and the SSH hosts `rack` and `far`."""

    def __init__(self, folder, guest):
        self.folder, self.guest = folder, guest
        self.certificate = Redis(folder, tls=True).certificate
        # Where other systems keep it, and Ansible looks for it.
        guest.run("cp /etc/ssh/host_key.pub /etc/ssh/ssh_host_ed25519_key.pub")
        # The guest's coordinator dials `rack` by the address that Ansible uses from out here.
        guest.run(f"printf 'Port 22\\nPort {guest.port}\\n' > /etc/ssh/sshd_config.d/ports.conf")
        guest.run("systemctl kill --kill-whom=main --signal=HUP ssh")
        shared = {
            "ansible_host": guest.address,
            "ansible_port": guest.port,
            "ansible_user": "root",
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_ssh_private_key_file": str(guest.identity_file),
            "ansible_ssh_common_args": f"-F /dev/null -o UserKnownHostsFile={guest.known_hosts}",
            "verifleet_connect_timeout": 120,
            "verifleet_install_broker_ca": str(self.certificate),
            "verifleet_coordinator_tls_certificate": str(self.certificate),
            "verifleet_coordinator_tls_key": str(folder / "key.pem"),
            "verifleet_coordinator_settings": f'[nightly]\nverifiers = ["{PEAK}"]',
            "verifleet_worker_broker": "rediss://127.0.0.1:6380/0",
            "verifleet_ssh_host_swap_mib": 32,
            "verifleet_runner_pool": "annex",
            "verifleet_runner_user": "verifleet-coordinator",  # who owns the SQLite file
            "verifleet_runner_database": "sqlite:////var/lib/verifleet/verifleet.db",
        }
        groups = {"coordinators": "edge", "workers": "edge", "runners": "edge", "ssh_hosts": "rack"}
        children = {f"verifleet_{group}": {"hosts": {host: None}} for group, host in groups.items()}
        children["verifleet_ssh_hosts"]["hosts"]["far"] = {"verifleet_pool": "annex"}
        (folder / "inventory.json").write_text(json.dumps({"all": {"vars": shared, "children": children}}))

    def build_wheels(self):
        subprocess.run([sys.executable, "-m", "venv", self.folder / "pip"], check=True)
        pinned = ["--constraint", ROOT / "requirements.txt", "--wheel-dir", self.folder / "wheels"]
        subprocess.run(
            [self.folder / "pip/bin/pip", "wheel", "-qq", *pinned, ROOT, "async-timeout"], check=True
        )

    def play(self):
        """The count of changes on each host."""
        program = Path(sys.executable).with_name("ansible-playbook")
        settings = {"ANSIBLE_PIPELINING": "1", "ANSIBLE_TIMEOUT": "120", "ANSIBLE_GATHER_TIMEOUT": "120"}
        settings["ANSIBLE_FORKS"] = "1"  # the hosts are one machine
        with (self.folder / "play.log").open("w") as log:
            status = subprocess.call(
                [program, "-i", self.folder / "inventory.json", ROOT / "ansible/site.yml"],
                env={**os.environ, **settings},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        said = (self.folder / "play.log").read_text()
        print(said[said.find("PLAY RECAP") :])
        assert status == 0, said
        assert not any(self.password(user) in said for user in ("coordinator", "host-edge", "runner-annex"))
        return {host: int(n) for host, n in re.findall(r"^(\S+) +: ok=\d+ +changed=(\d+)", said, re.M)}

    def password(self, user):
        return (self.folder / "secrets/passwords" / user).read_text().strip()

    def worker_log(self):
        run = f"$(systemctl show --value -p InvocationID {WORKER})"
        return self.guest.run(f"journalctl -o cat _SYSTEMD_INVOCATION_ID={run}").stdout

    def scratch_cgroups(self):
        return self.guest.run(f"ls /sys/fs/cgroup/system.slice/{WORKER}").stdout.count("verifleet-")

    @contextmanager
    def coordinator(self):
        """A project on this machine, which reaches the guest's Redis through an SSH tunnel."""
        port = free_port()
        with subprocess.Popen(self.guest.ssh("root", "-N", f"-L127.0.0.1:{port}:127.0.0.1:6380")) as tunnel:
            try:
                wait_until(lambda: accepts_connections(port), "the tunnel", SLOW)
                wait_until(lambda: "serving edge" in self.worker_log(), "the worker", SLOW)
                project = Project(self.folder / "project")
                project.configure({"edge": {"transport": "celery", "scratch": True, "connect_timeout": 120}})
                login = f"coordinator:{self.password('coordinator')}"
                project.env["VERIFLEET_BROKER"] = (
                    f"rediss://{login}@127.0.0.1:{port}/0?ssl_ca_certs={self.certificate}"
                )
                yield project
            finally:
                tunnel.terminate()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with guests.running(GuestSpec(), idle=True) as guest:
        site = Site(tmp_path_factory.mktemp("site"), guest)
        site.build_wheels()
        assert all(site.play().values())
        yield site


def test_a_second_pass_changes_nothing(site):
    assert site.play() == {"edge": 0, "far": 0, "rack": 0}


def test_the_worker_measures_in_its_own_unit(site):
    with site.coordinator() as project:
        ran = project("run", PEAK, "--json")
        assert ran.verdicts == {(PEAK, "edge"): "PASS"}, ran
        facts = project("probe", "--json").json["hosts"][0]["facts"]
    assert facts["memory.dir"] == f"/sys/fs/cgroup/system.slice/{WORKER}/worker"
    assert facts["root"] is False
    assert "the periodic sweep is on" in site.worker_log()


def test_the_periodic_sweep_removes_what_a_dead_agent_left_and_nothing_else(site):
    unit = f"/sys/fs/cgroup/system.slice/{WORKER}"
    with site.coordinator() as project:
        site.guest.run(f"mkdir {unit}/verifleet-not-in-the-journal")
        body = "sleep 5; kill -9 $PPID; exec sleep 6000"
        ran = project("run", project.script("fatal.sh", body, env={"C": "{scratch}"}), "--json")
        assert ran.verdicts == {("fatal", "edge"): "UNREACHABLE"}
        wait_until(lambda: "cleaned up after" in site.worker_log(), "the sweep", SLOW)
        assert site.guest.run("pgrep -fx 'sleep 6000'", check=False).stdout == ""
        assert site.scratch_cgroups() == 1
        site.guest.run(f"rmdir {unit}/verifleet-not-in-the-journal")
        assert "its agent died" in project("resume", "--json").cells["fatal", "edge"]["reason"]


def test_a_killed_worker_comes_back_able_to_measure(site):
    show = f"systemctl show --value -p MainPID {WORKER}"
    before = site.guest.run(show).stdout
    site.guest.run(f"kill -9 {before}")
    wait_until(lambda: site.guest.run(show).stdout not in (before, "0\n"), "a new worker", SLOW)
    with site.coordinator() as project:
        assert project("run", PEAK, "--json").verdicts == {(PEAK, "edge"): "PASS"}


def test_the_nightly_unit_reaches_every_host(site):
    wait_until(lambda: "serving edge" in site.worker_log(), "the worker", SLOW)
    started = site.guest.run("systemctl start verifleet-nightly.service", check=False)
    assert started.returncode == 0, site.guest.run("journalctl -o cat -u verifleet-nightly").stdout
    cells = json.loads(site.guest.run(f"{AS_COORDINATOR} matrix --json").stdout)["cells"]
    assert {cell["host"]: cell["verdict"] for cell in cells} == dict.fromkeys(("edge", "far", "rack"), "PASS")
    assert "finished" in site.guest.run("journalctl -o cat -u verifleet-runner").stdout
    assert site.guest.run("systemctl is-active verifleet-nightly.timer").stdout == "active\n"


def test_the_dashboard_answers(site):
    fetch = "busybox wget -qO- http://127.0.0.1:8000/"
    assert "<html" in wait_until(lambda: site.guest.run(fetch, check=False).stdout, "the dashboard", SLOW)


def test_swap_linger_and_append_only_storage_are_in_place(site):
    assert "/var/verifleet.swap" in site.guest.run("cat /proc/swaps").stdout
    assert site.guest.run("loginctl show-user --value -p Linger verifleet").stdout == "yes\n"
    assert "appendonlydir" in site.guest.run("ls /var/lib/redis").stdout
