import os
import re
import shutil
from pathlib import Path

import pytest

from tests.support.kernels import BOOTABLE, VMLINUZ, Repository, image, package
from verifleet.lab import cache, saved, storage
from verifleet.lab.kernels import resolving, vmlinuz
from verifleet.lab.spec import GuestSpec, KernelSpec
from verifleet.lab.watch import LabError, Watch

CONFIG, MODULES = "boot/config-6.6.0-own", "lib/modules/6.6.0-own"


def ensure(source, **more):
    return resolving.ensure(KernelSpec(str(source), **more), Watch())


def assert_nothing_is_cached():
    assert list(storage.folder("kernels").iterdir()) == []


@pytest.mark.parametrize("place", [VMLINUZ, f"usr/{MODULES}/vmlinuz"])
def test_a_package_is_read_again_when_its_content_changes(tmp_path, empty_cache, place):
    for content in (image(fill=b"1"), image(fill=b"2")):
        entry = ensure(package(tmp_path, {place: content}))
        assert (entry.label, (entry.path / "vmlinuz").read_bytes()) == ("6.6.0-own", content)


@pytest.mark.parametrize(
    "split",
    [
        {
            "linux-image-6.6.0-own_1_amd64.deb": {VMLINUZ: image()},
            "linux-modules-6.6.0-own_1_amd64.deb": {CONFIG: BOOTABLE},
        },
        {
            "kernel-core-6.6.0-own.rpm": {f"{MODULES}/vmlinuz": image()},
            "kernel-modules-core-6.6.0-own.rpm": {f"{MODULES}/config": BOOTABLE},
            "kernel-debuginfo-6.6.0-own.rpm": {"boot/vmlinuz-other": image()},
        },
    ],
)
def test_a_folder_of_packages_is_one_kernel(split, tmp_path, empty_cache):
    for name, files in split.items():
        package(tmp_path, files, name)
    entry = ensure(tmp_path / "packages")
    assert (entry.label, (entry.path / "config").read_text()) == ("6.6.0-own", BOOTABLE)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"usr/share/doc/readme": ""}, "holds 0 kernel images"),
        ({VMLINUZ: image()[:3000]}, "cut short: 3000 of"),
        ({VMLINUZ: "<html>"}, "no image of Linux"),
        ({VMLINUZ: image("arm64")}, "is a kernel for arm64, and the host's architecture is amd64"),
        (
            {VMLINUZ: image(), CONFIG: BOOTABLE.replace("CONFIG_VIRTIO_BLK=y", "")},
            "without CONFIG_VIRTIO_BLK",
        ),
        (
            {VMLINUZ: image(), CONFIG: BOOTABLE.replace("NET=y", "NET=m")},
            "lacks the files of its modules virtio_net",
        ),
    ],
)
def test_a_kernel_that_cannot_boot_is_refused_with_the_cause(files, words, tmp_path, empty_cache):
    with pytest.raises(LabError, match=words):
        ensure(package(tmp_path, files))
    assert_nothing_is_cached()


@pytest.mark.parametrize("name", ["own.deb", "own.rpm"])
def test_a_package_that_is_cut_short_is_refused_until_it_is_whole(name, tmp_path, empty_cache):
    path = package(tmp_path, {VMLINUZ: image()}, name)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 3 // 4])
    with pytest.raises(LabError, match=f"{name} is cut short"):
        ensure(path)
    assert_nothing_is_cached()
    path.write_bytes(whole)
    assert ensure(path).label == "6.6.0-own"


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("VERIFLEET_LAB_CACHE", str(tmp_path / "cache"))
    return Repository(tmp_path / "my linux")


def test_a_commit_is_built_without_touching_the_users_checkout(repository):
    repository.commit(image=image(fill=b"2"))
    (repository.folder / "main.c").write_text("work in progress")

    def state():
        return {path: path.read_bytes() for path in repository.folder.rglob("*") if path.is_file()}

    before = state()
    old, new = (ensure(f"git:{repository.folder}@{revision}") for revision in ("HEAD~1", "HEAD"))
    assert (old.label, (old.path / "vmlinuz").read_bytes()) == (f"6.6.0-g{repository.first[:12]}", image())
    assert (new.path / "vmlinuz").read_bytes() == image(fill=b"2")
    assert state() == before


def test_a_failed_build_gives_its_first_error_and_its_log(repository):
    repository.commit(**{"main.c": b"int a = first;\nint b = second;\n"})
    with pytest.raises(LabError, match=r"does not build: main\.c:1:\d+: error: .first") as raised:
        ensure(f"git:{repository.folder}@HEAD")
    assert "second" in Path(re.search(r"/.*log", raised.value.next_step)[0]).read_text()
    assert_nothing_is_cached()


def test_an_option_that_the_kernel_does_not_take_is_named(repository):
    with pytest.raises(LabError, match="does not take CONFIG_MISSPELLED=y"):
        ensure(f"git:{repository.folder}@HEAD", kconfig=("CONFIG_KASAN=y", "CONFIG_MISSPELLED=y"))


def test_a_suite_that_has_left_the_mirror_is_sought_on_the_second(tmp_path, empty_cache, monkeypatch):
    for name in ("MIRROR", "SECOND_MIRROR"):
        (tmp_path / name / "dists").mkdir(parents=True)
        monkeypatch.setenv(f"VERIFLEET_LAB_{name}", f"file:{tmp_path / name}")
    with pytest.raises(
        LabError, match=r"bullseye is not on file:\S+/MIRROR or on file:\S+SECOND.* end of life"
    ):
        ensure("5.10")


@pytest.mark.lab
def test_an_unknown_release_or_package_is_named_with_those_that_exist(own_cache, monkeypatch):
    monkeypatch.delenv("VERIFLEET_LAB_MIRROR")
    before = {path for name in ("kernels", "images") for path in storage.folder(name).iterdir()}
    with pytest.raises(LabError, match=r"no kernel 6\.99\.1 in trixie-backports.*Choose from \d+\.\d+\.\d+"):
        ensure("6.99.1")
    with pytest.raises(LabError, match=r"has no package strcae.*Did you mean 'strace'"):
        saved.gather(GuestSpec(packages=("strcae",)), Watch())
    assert {path for name in ("kernels", "images") for path in storage.folder(name).iterdir()} == before


def test_a_mirror_that_is_not_there_is_named(empty_cache, monkeypatch):
    monkeypatch.setenv("VERIFLEET_LAB_MIRROR", "file:/nonexistent")
    with pytest.raises(LabError, match=r"/nonexistent.*VERIFLEET_LAB_MIRROR"):
        ensure("6.1")


def test_an_unsigned_mirror_is_refused(tmp_path, empty_cache, monkeypatch):
    suite = tmp_path / "mirror/dists/bookworm"
    suite.mkdir(parents=True)
    (suite / "Release").write_text("Codename: bookworm\nComponents: main\nArchitectures: amd64\n")
    monkeypatch.setenv("VERIFLEET_LAB_MIRROR", f"file:{tmp_path}/mirror")
    with pytest.raises(LabError, match="not signed"):
        ensure("6.1")


def test_a_tree_whose_configuration_is_not_that_of_its_image_is_refused(tmp_path, empty_cache):
    files = {
        "arch/x86/boot/bzImage": image(),
        "include/config/kernel.release": b"6.6.0-own",
        "include/config/auto.conf": BOOTABLE.encode(),
        ".config": f"{BOOTABLE}\nCONFIG_KASAN=y\n".encode(),
    }
    for name, content in files.items():
        (tmp_path / "linux" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "linux" / name).write_bytes(content)
    with pytest.raises(LabError, match="changed since it was built, in CONFIG_KASAN"):
        ensure(tmp_path / "linux")
    (tmp_path / "linux/.config").write_text(BOOTABLE)
    assert ensure(tmp_path / "linux").label == "6.6.0-own"


@pytest.mark.lab
def test_a_built_tree_gives_its_boot_modules_in_an_order_that_loads(tmp_path, request):
    debian = ensure("5.10")
    tree = tmp_path / "linux"
    for folder in ("arch/x86/boot", "include/config", "drivers"):
        (tree / folder).mkdir(parents=True)
    shutil.copy(debian.path / "vmlinuz", tree / "arch/x86/boot/bzImage")
    (tree / "include/config/kernel.release").write_text(debian.label + "\n")
    modules = {path.stem[3:]: path for path in debian.path.glob("*.ko")}
    for name, path in modules.items():
        shutil.copy(path, tree / f"drivers/{name}.ko")
    (tree / "modules.order").write_text("".join(f"drivers/{name}.o\n" for name in sorted(modules)))

    request.getfixturevalue("empty_cache")
    own = ensure(str(tree))
    order = [path.stem[3:] for path in sorted(own.path.glob("*.ko"))]
    assert own.label == debian.label
    assert cache.sha256(own.path / "vmlinuz") == cache.sha256(debian.path / "vmlinuz")
    assert sorted(order) == sorted(modules)
    assert order.index("virtio_ring") < order.index("virtio_pci")
    assert order.index("failover") < order.index("net_failover") < order.index("virtio_net")


def test_a_tree_built_for_two_architectures_gives_its_last_image(tmp_path, empty_cache):
    files = {
        "arch/x86/boot/bzImage": image(),
        "arch/arm64/boot/Image": image("arm64"),
        "include/config/kernel.release": b"6.6.0-own",
    }
    for name, content in files.items():
        (tmp_path / "linux" / name).parent.mkdir(parents=True)
        (tmp_path / "linux" / name).write_bytes(content)
    os.utime(tmp_path / "linux/arch/x86/boot/bzImage", (1, 1))
    with pytest.raises(LabError, match="is a kernel for arm64"):
        ensure(tmp_path / "linux")


def test_a_missing_decompressor_is_not_blamed_on_the_image(tmp_path, monkeypatch):
    (tmp_path / "vmlinuz").write_bytes(b"\x28\xb5\x2f\xfd" + bytes(100))
    which = shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda name, path: None if name == "zstd" else which(name, path=path)
    )
    with pytest.raises(LabError, match="needs zstd, which is not installed"):
        vmlinuz.prepare(tmp_path / "vmlinuz", "arm64", "own", Watch())
