import os
import threading

import pytest

from tests.support.waiting import wait_until
from verifleet.lab import guests, programs
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import Interrupted, LabError, Watch


def test_a_missing_qemu_names_its_package_before_anything_is_fetched(empty_cache, monkeypatch):
    monkeypatch.setenv("PATH", str(empty_cache))
    with pytest.raises(LabError, match=r"needs qemu-system-x86_64.*package qemu-system-x86\."):
        guests.build(GuestSpec(), Watch())
    assert os.listdir(empty_cache) == ["locks"]


def test_an_interrupt_ends_a_program_and_its_children(tmp_path):
    watch, started = Watch(), tmp_path / "started"
    threading.Thread(target=lambda: (wait_until(started.exists, "the child"), watch.stop.set())).start()
    with pytest.raises(Interrupted):  # the child holds the output pipe, so this returns only after its end
        programs.run(["sh", "-c", "(touch started; exec sleep 5000) & wait"], watch, cwd=tmp_path)


def test_a_program_that_fills_the_disk_says_so():
    with pytest.raises(LabError, match=r"cp failed.*disk is full"):
        programs.run(["cp", __file__, "/dev/full"], Watch())
