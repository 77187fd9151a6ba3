import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from verifleet.lab import cache, locks, storage
from verifleet.lab.watch import Interrupted, LabError, Watch


@pytest.fixture
def place(empty_cache):
    return storage.folder("things") / "one"


def fill(into):
    (into / "data").write_text("content")
    return "label"


def test_an_entry_that_many_want_at_once_is_built_once(place):
    builds = []
    with ThreadPoolExecutor(8) as pool:
        asked = [
            pool.submit(cache.ensure, place, "it", lambda into: builds.append(1) or fill(into), Watch())
            for _ in range(8)
        ]
    assert {future.result() for future in asked} == {cache.lookup(place)}
    assert builds == [1]


def test_a_failed_build_leaves_nothing_and_is_not_repeated_by_those_who_waited(place):
    waiting, builds = threading.Event(), []

    def fail(into):
        builds.append(fill(into))
        waiting.wait()
        raise LabError("no network")

    watch = Watch(say=lambda step: step.startswith("waiting") and waiting.set())
    with ThreadPoolExecutor(2) as pool:
        asked = [pool.submit(cache.ensure, place, "it", fail, watch) for _ in range(2)]
    assert [str(future.exception()) for future in asked] == ["no network"] * 2
    assert len(builds) == 1
    assert list(place.parent.iterdir()) == []
    assert cache.ensure(place, "it", fill, Watch()).label == "label"


def test_a_builder_in_another_process_is_waited_for_and_survived(place):
    script = """
import time
from verifleet.lab import cache, storage, watch
def build(into):
    (into / "half").touch()
    print(flush=True)
    time.sleep(600)
cache.ensure(storage.folder("things") / "one", "it", build, watch.Watch())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as builder:
        builder.stdout.readline()
        stop = threading.Event()
        with pytest.raises(Interrupted):
            cache.ensure(place, "it", fill, Watch(stop, lambda step: stop.set()))
        builder.kill()
    assert cache.lookup(place) is None
    cache.ensure(place, "it", fill, Watch())
    assert sorted(os.listdir(place)) == ["data", "manifest.json"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda place: (place / "data").unlink(),
        lambda place: (place / "data").write_text("con"),
        lambda place: ((place / "data").write_text("CONTENT"), os.utime(place / "data", (1, 1))),
        lambda place: (place / "manifest.json").write_bytes(b"\xff"),
        lambda place: (place / "manifest.json").write_text('{"label": "", "files": {}}'),
    ],
    ids=["missing", "cut", "overwritten", "garbled manifest", "empty manifest"],
)
def test_a_damaged_entry_is_rebuilt(place, damage):
    sound = cache.ensure(place, "it", fill, Watch())
    damage(place)
    steps = []
    assert cache.ensure(place, "it", fill, Watch(say=steps.append)) == sound
    assert steps == ["repairing it"]


def test_a_copy_with_new_times_is_still_sound(place):
    entry = cache.ensure(place, "it", fill, Watch())
    os.utime(place / "data", (1, 1))
    assert cache.lookup(place) == entry


def test_a_full_disk_is_named(place):
    def overflow(into):
        with open("/dev/full", "w") as full:
            full.write("x")

    with pytest.raises(LabError, match=r"is full.*lab prune"), locks.in_use(Watch()):
        cache.ensure(place, "it", overflow, Watch())
    with pytest.raises(LabError, match="MiB free"):
        storage.require_space(1 << 50)


def test_a_cache_that_cannot_be_made_is_named(empty_cache):
    empty_cache.touch()
    with pytest.raises(LabError, match="VERIFLEET_LAB_CACHE"), locks.in_use(Watch()):
        pass
