import shutil

import pytest

from verifleet.lab import guests, saved, storage
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import Watch


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    # Awkward on purpose: QEMU splits options at commas, ssh at spaces, and a socket's path is short.
    path = tmp_path / f"a cache, 100% {'long' * 20}"
    monkeypatch.setenv("VERIFLEET_LAB_CACHE", str(path))
    return path


@pytest.fixture
def own_cache(request, monkeypatch):
    """An offline copy of what the default guest needs, which a test may damage or prune."""
    parts = guests.build(GuestSpec(), Watch())
    shared = storage.root()
    wanted = [parts.kernel.path, parts.image.path, saved.place(parts), storage.folder("kvm")]
    own = request.getfixturevalue("empty_cache")
    for path in wanted:
        shutil.copytree(path, own / path.relative_to(shared))
    shutil.copy(shared / "series/6.12-amd64-cloud", storage.folder("series"))
    monkeypatch.setenv("VERIFLEET_LAB_MIRROR", "file:/nonexistent")
    yield own
    shutil.rmtree(own)
