import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.waiting import wait_until
from verifleet.lab import boot, cache, clock, guests, saved, workdirs
from verifleet.lab.console import Console
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import GuestLost, Watch

pytestmark = pytest.mark.lab


class TestOneGuest:
    @pytest.fixture(scope="class")
    @classmethod
    def guest(cls):
        with ExitStack() as stack:
            with ThreadPoolExecutor(1) as pool:  # the thread that starts it ends, and must not take it along
                spec = GuestSpec(swap=True, login="user")
                guest = pool.submit(stack.enter_context, guests.running(spec, idle=True)).result()
            yield guest

    def test_the_clock_is_this_machines(self, guest):
        before = time.time()
        assert before - 15 < int(guest.run("date +%s").stdout) < time.time() + 2

    def test_swap_is_on(self, guest):
        assert guest.run("swapon --bytes --noheadings --show=size").stdout.strip() == str(256 << 20)

    def test_the_user_is_unprivileged_and_does_not_linger(self, guest):
        script = "id -u; sudo -n true || echo refused; loginctl show-user -p Linger user"
        assert guest.run(script, user=guest.user).stdout.split() == ["1000", "refused", "Linger=no"]

    def test_it_cannot_reach_this_machine(self, guest):
        with socket.create_server(("127.0.0.1", 0)) as server:
            # QEMU's name for the loopback of the machine that it runs on.
            dial = f"timeout 5 bash -c ': > /dev/tcp/10.0.2.2/{server.getsockname()[1]}' 2>&1"
            done = guest.run(f"{dial}; echo status $?")
            assert done.stdout.splitlines()[-1] in ("status 1", "status 124")
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                server.accept()

    def test_its_ports_are_on_loopback_alone(self, guest):
        own = {os.readlink(fd) for fd in Path(f"/proc/{guest.pid}/fd").iterdir()}
        rows = [row.split() for row in Path(f"/proc/{guest.pid}/net/tcp").read_text().splitlines()]
        listening = [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]
        assert [place.partition(":")[0] for place in listening] == ["0100007F"] * 2


def test_the_waiting_python_serves_only_its_owner_and_draws_numbers_of_its_own():
    def answer(up, password):
        with socket.create_connection((up.guest.address, up.direct_port), timeout=60) as wire:
            wire.sendall(password.encode())
            return wire.recv(100)

    drawn = set()
    for _ in range(2):
        code = "import os; os.write(1, os.urandom(16).hex().encode())"
        with guests.started(GuestSpec(), Watch(), idle=False, code=code) as up:
            assert answer(up, "0" * len(up.password)) == b""
            drawn.add(answer(up, up.password))
    assert [len(each) for each in drawn] == [32, 32]


def test_each_guest_starts_clean_offline_and_leaves_nothing(own_cache):
    for _ in range(2):
        with guests.running(GuestSpec()) as guest:
            guest.run("test ! -e /root/mark && test ! -e /run/mark && touch /root/mark /run/mark && sync")
        assert not guest.alive()
    assert os.listdir(own_cache / "running") == []


def test_a_panic_ends_the_guest_and_is_on_its_console():
    with guests.running(GuestSpec("5.10")) as guest:
        assert guest.console.panic() is None
        guest.run("echo c > /proc/sysrq-trigger", check=False)
        wait_until(lambda: not guest.alive(), "the guest to end")
        assert "sysrq triggered crash" in guest.console.panic()


@pytest.mark.long
def test_a_kernel_without_acpi_finds_every_cpu():
    with guests.running(GuestSpec("6.1", flavour="generic", cpus=2, cmdline="acpi=off")) as guest:
        assert guest.run("nproc").stdout == "2\n"


def test_a_guest_whose_clock_runs_fast_is_not_saved(monkeypatch):
    monkeypatch.setattr(saved, "_BOOTS", 1)
    spec = GuestSpec("5.10", cmdline=f"tsc_early_khz={clock.counter_speed() * 50_000} no-kvmclock")
    with pytest.raises(GuestLost, match=r"clock ran [12]\.\d\d times as fast"):
        guests.build(spec, Watch())
    assert cache.lookup(saved.place(saved.gather(spec, Watch()))) is None


@pytest.mark.long
def test_a_guest_is_booted_again_after_a_wrong_clock(own_cache, monkeypatch):
    check, boots = clock.check, []

    def wrong_at_first(started, seconds, watch):
        boots.append(started.guest.pid)
        if len(boots) == 1:
            raise clock.WrongClock("wrong", "")
        check(started, seconds, watch)

    monkeypatch.setattr(clock, "check", wrong_at_first)
    parts = guests.build(GuestSpec(cmdline="again"), Watch())
    assert len(set(boots)) >= 2
    assert cache.lookup(saved.place(parts))


def test_a_boot_that_hangs_is_given_up_with_its_console(monkeypatch):
    guests.build(GuestSpec("5.10"), Watch())
    spec = GuestSpec("5.10", cmdline="init=/bin/sh")
    real_tail = Console.tail

    def hurry_once_it_hangs(console, lines):
        text = real_tail(console, lines)
        if "job control turned off" in text:
            monkeypatch.setattr(boot, "PATIENCE", 0.5)
            monkeypatch.setattr(boot, "_LONGEST", 10_000)
        return text

    monkeypatch.setattr(Console, "tail", hurry_once_it_hangs)
    with pytest.raises(GuestLost, match="silent") as lost:
        guests.build(spec, Watch())
    assert "job control turned off" in lost.value.console
    assert cache.lookup(saved.place(saved.gather(spec, Watch()))) is None


@pytest.mark.long
def test_a_saved_guest_that_rotted_unseen_is_made_again(own_cache):
    disk = saved.place(saved.gather(GuestSpec(), Watch())) / "disk.qcow2"
    before = disk.stat()
    with disk.open("r+b") as file:
        file.write(b"rot!")
    os.utime(disk, ns=(before.st_atime_ns, before.st_mtime_ns))
    steps = []
    with guests.running(GuestSpec(), Watch(say=steps.append)) as guest:
        assert guest.run("uname -r").stdout.startswith("6.12.")
    assert "repairing the saved guest" in steps


def test_a_guest_on_its_way_to_being_kept_dies_with_its_command():
    script = """
import time
from verifleet.lab import guests, spec, watch
with guests.started(spec.GuestSpec("5.10"), watch.Watch(), idle=True, tied=False) as up:
    print(up.guest.folder, flush=True)
    time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as command:
        folder = command.stdout.readline().strip()
        assert workdirs.is_live(folder)
        command.kill()
    wait_until(lambda: not workdirs.is_live(folder), "the guest to end")
