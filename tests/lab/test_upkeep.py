"""The cache's upkeep, with stand-ins for the entries, so that nothing boots."""

import os
import shutil

import pytest

from tests.support import kernels
from verifleet.lab import cache, guests, image, kvm, saved, upkeep
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import GuestLost, Watch


def stand_in(place):
    def fill(into):
        (into / "disk").touch()
        return "label"

    return cache.ensure(place, "it", fill, Watch())


@pytest.fixture
def spec(tmp_path, empty_cache, monkeypatch):
    monkeypatch.setattr(kvm, "remembered", lambda arch: False)
    stand_in(image._place("amd64"))
    return GuestSpec(str(kernels.package(tmp_path, {kernels.VMLINUZ: kernels.image()})))


@pytest.fixture
def emulated(spec):
    return stand_in(saved.place(saved.gather(spec, Watch())))


@pytest.mark.parametrize("kvm_works", [None, True, False])
def test_building_again_forgets_a_guest_whatever_the_next_trial_of_kvm_may_find(
    spec, emulated, monkeypatch, kvm_works
):
    monkeypatch.setattr(kvm, "remembered", lambda arch: kvm_works)
    upkeep.forget_saved([spec])
    assert cache.lookup(emulated.path) is None


@pytest.mark.parametrize(("kvm_works", "stays"), [(None, True), (True, False), (False, True)])
def test_an_emulated_guest_is_pruned_only_once_kvm_is_known_to_work(
    spec, emulated, monkeypatch, kvm_works, stays
):
    monkeypatch.setattr(kvm, "remembered", lambda arch: kvm_works)
    assert upkeep.readiness(spec).saved == (kvm_works is False)
    upkeep.prune([spec])
    assert emulated.path.exists() == stays


def test_building_a_guest_repairs_a_kernel_that_rotted_unseen(spec, monkeypatch):
    vmlinuz = saved.gather(spec, Watch()).kernel.path / "vmlinuz"
    before = vmlinuz.stat()
    vmlinuz.write_bytes(bytes(before.st_size))
    os.utime(vmlinuz, ns=(before.st_atime_ns, before.st_mtime_ns))

    def boot(parts, watch):
        if vmlinuz.read_bytes() != kernels.image():
            raise GuestLost("The guest stopped while it was booting", "")

    monkeypatch.setattr(saved, "ensure", boot)
    guests.build(spec, Watch())
    assert vmlinuz.read_bytes() == kernels.image()


def test_the_cache_is_measured_though_a_folder_goes_meanwhile(tmp_path, monkeypatch):
    (tmp_path / "guest").mkdir()
    (tmp_path / "disk").write_bytes(os.urandom(100_000))
    scandir = os.scandir

    def too_late(path):
        if path in (tmp_path / "guest", str(tmp_path / "guest")):
            shutil.rmtree(path, ignore_errors=True)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", too_late)
    assert upkeep.size(tmp_path) >= 100_000
