import shutil
import subprocess

import pytest

from verifleet.lab import cache, kernels
from verifleet.lab.watch import LabError, Watch


def package(tmp_path, files):
    tree = tmp_path / "package"
    control = "Package: linux-image\nVersion: 1\nArchitecture: amd64\nMaintainer: none\nDescription: none\n"
    for name, text in {"DEBIAN/control": control, **files}.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    subprocess.run(["dpkg-deb", "--nocheck", "-b", tree, tmp_path / "own.deb"], check=True)
    return str(tmp_path / "own.deb")


@pytest.mark.parametrize("image", ["boot/vmlinuz-6.6.0-own", "usr/lib/modules/6.6.0-own/vmlinuz"])
def test_a_package_is_read_again_when_its_content_changes(tmp_path, empty_cache, image):
    for content in ("first", "second"):
        entry = kernels.ensure(package(tmp_path, {image: content}), Watch())
        assert (entry.label, (entry.path / "vmlinuz").read_text()) == ("6.6.0-own", content)


def test_a_package_without_a_kernel_is_refused(tmp_path, empty_cache):
    with pytest.raises(LabError, match="holds 0 kernel images"):
        kernels.ensure(package(tmp_path, {"usr/share/doc/readme": ""}), Watch())


def test_a_file_that_is_no_package_is_refused(tmp_path, empty_cache):
    (tmp_path / "own.deb").write_text("<html>")
    with pytest.raises(LabError, match=r"dpkg-deb failed.*own\.deb"):
        kernels.ensure(str(tmp_path / "own.deb"), Watch())


def test_a_mirror_that_is_not_there_is_named(empty_cache, monkeypatch):
    monkeypatch.setenv("VERIFLEET_LAB_MIRROR", "file:/nonexistent")
    with pytest.raises(LabError, match=r"/nonexistent.*VERIFLEET_LAB_MIRROR"):
        kernels.ensure("6.1", Watch())


def test_an_unsigned_mirror_is_refused(tmp_path, empty_cache, monkeypatch):
    suite = tmp_path / "mirror/dists/bookworm"
    suite.mkdir(parents=True)
    (suite / "Release").write_text("Codename: bookworm\nComponents: main\nArchitectures: amd64\n")
    monkeypatch.setenv("VERIFLEET_LAB_MIRROR", f"file:{tmp_path}/mirror")
    with pytest.raises(LabError, match="not signed"):
        kernels.ensure("6.1", Watch())


@pytest.mark.lab
def test_a_built_tree_gives_its_boot_modules_in_an_order_that_loads(tmp_path, request):
    debian = kernels.ensure("5.10", Watch())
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
    own = kernels.ensure(str(tree), Watch())
    order = [path.stem[3:] for path in sorted(own.path.glob("*.ko"))]
    assert own.label == debian.label
    assert cache.sha256(own.path / "vmlinuz") == cache.sha256(debian.path / "vmlinuz")
    assert sorted(order) == sorted(modules)
    assert order.index("virtio_ring") < order.index("virtio_pci")
    assert order.index("failover") < order.index("net_failover") < order.index("virtio_net")
