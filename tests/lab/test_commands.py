import os

import pytest

from tests.support.waiting import is_running, wait_until
from verifleet.lab import cache, kept, locks, storage
from verifleet.lab.watch import Watch

HOSTS = {"k": {"transport": "lab", "kernel": "6.12", "login": ["root", "user"]}}


@pytest.fixture
def offline(own_cache, project):
    project.env |= {name: os.environ[name] for name in ("VERIFLEET_LAB_CACHE", "VERIFLEET_LAB_MIRROR")}
    yield project.configure(HOSTS)
    for one in kept.everyone():
        kept.down(one.guest)


@pytest.mark.lab
def test_a_kept_guest_keeps_its_state_until_it_is_stopped(offline):
    assert offline("lab", "up", "k-user").status == 0
    [one] = kept.everyone()
    assert offline("lab", "ssh", "k-user", "touch mark; exit 7").status == 7
    assert offline("lab", "up", "k-user").status == 0
    assert offline("lab", "prune", "--all").status == 0
    assert offline("lab", "ssh", "k-user", "--", "stat", "-c", "%U", "mark").stdout == "user\n"
    assert [up["host"] for up in offline("lab", "status", "--json").json["up"]] == ["k-user"]

    assert offline("lab", "down").stdout == "k-user: stopped\n"
    wait_until(lambda: not is_running(one.guest.pid), "the guest to end")
    assert offline("lab", "status", "--json").json["up"] == []


@pytest.mark.lab
def test_ssh_without_up_enters_a_clean_guest_and_its_container(project):
    project.configure(
        {"k": {"transport": "lab", "kernel": "6.12", "container": "unprivileged", "login": "user"}}
    )
    ran = project("lab", "ssh", "k", "test -e /run/.containerenv && id -un")
    assert (ran.status, ran.stdout) == (0, "user\n")


@pytest.mark.lab
def test_prune_keeps_what_the_configuration_uses_and_a_failed_update_loses_nothing(offline):
    def states():
        return [(bool(h["release"]), h["saved"]) for h in offline("lab", "status", "--json").json["hosts"]]

    litter = storage.folder("saved") / f"{cache.key(1)}.part"
    litter.mkdir()
    assert offline("lab", "prune").status == 0
    assert not litter.exists()
    failed = offline("lab", "update")
    assert failed.status == 2
    assert "VERIFLEET_LAB_MIRROR" in failed.stderr
    assert offline("lab", "build").status == 0
    assert states() == [(True, True)] * 2

    offline.configure()("lab", "prune")
    offline.configure(HOSTS)
    assert states() == [(True, False)] * 2
    offline("lab", "prune", "--all")
    assert states() == [(False, False)] * 2


@pytest.mark.lab
def test_update_replaces_an_older_kernel_with_the_archives(offline):
    del offline.env["VERIFLEET_LAB_MIRROR"]

    def older(into):
        (into / "vmlinuz").touch()
        return "6.12.0-old"

    cache.ensure(storage.folder("kernels") / "older", "it", older, Watch())
    storage.note(storage.folder("series") / "6.12-amd64-cloud", "older")
    assert offline("lab", "update").stdout.endswith("-cloud-amd64 (was 6.12.0-old)\n")
    offline("lab", "prune")
    assert not (storage.folder("kernels") / "older").exists()


@pytest.mark.lab
def test_update_names_the_series_that_it_moved_though_another_fails(offline):
    del offline.env["VERIFLEET_LAB_MIRROR"]
    absent = {"transport": "lab", "kernel": "6.1", "arch": "arm64", "flavour": "16k"}
    ran = offline.configure({**HOSTS, "absent": absent})("lab", "update")
    assert (ran.status, "has no linux-image-arm64-16k" in ran.stderr) == (2, True)
    assert ran.stdout.startswith("6.12: 6.12.")


@pytest.mark.lab
@pytest.mark.long
def test_only_build_again_saves_a_guest_anew(offline):
    def saved_guests():
        return {path.name: cache.lookup(path).digest for path in storage.folder("saved").iterdir()}

    assert offline("lab", "build").status == 0
    first = saved_guests()
    assert (offline("lab", "build").status, saved_guests()) == (0, first)
    assert offline("lab", "build", "--again").status == 0
    assert (saved_guests().keys(), len(first)) == (first.keys(), 2)
    assert not set(saved_guests().values()) & set(first.values())


def test_prune_does_not_pull_entries_from_under_another_command(empty_cache, project):
    project.env["VERIFLEET_LAB_CACHE"] = str(empty_cache)
    with locks.in_use(Watch()):
        assert "Another command" in project("lab", "prune").refusal


def test_more_guests_than_memory_holds_are_refused(empty_cache, project):
    project.env["VERIFLEET_LAB_CACHE"] = str(empty_cache)
    grid = {"transport": "lab", "kernel": "6.12", "cmdline": [f"n={n}" for n in range(256)]}
    project.configure({f"k{n}": grid for n in range(16)})
    assert f"not {4096 * 1280}" in project("lab", "up").refusal


@pytest.mark.parametrize(
    ("hosts", "arguments", "words"),
    [
        (None, ["build"], "no lab hosts"),
        (HOSTS, ["up", "k-roto"], "Did you mean 'k-root'"),
        (HOSTS, ["down", "@absent"], "matches no lab host"),
        (HOSTS, ["ssh", "k-*"], "matches 2 hosts"),
        ({"k": {"transport": "lab", "kernel": "4.19"}}, ["build"], "not a known series"),
    ],
)
def test_a_mistake_gets_one_line(project, hosts, arguments, words):
    assert words in project.configure(hosts)("lab", *arguments).refusal


def test_prune_leaves_what_else_the_user_keeps_in_the_caches_folder(empty_cache, project):
    theirs = ["kernels/linux-6.12/Makefile", "images/app/manifest.json", "running/log", "ccache/ccache.conf"]
    ours = [
        f"saved/{cache.key(1)}.part/disk",
        "series/6.12-amd64-cloud",
        "running/guest-x/disk",
        "ccache/a/b",
    ]
    for name in (*theirs, *ours):
        (empty_cache / name).parent.mkdir(parents=True, exist_ok=True)
        (empty_cache / name).write_text("{}")
    project.env["VERIFLEET_LAB_CACHE"] = str(empty_cache)
    assert project("lab", "prune", "--all").status == 0
    assert [name for name in (*theirs, *ours) if (empty_cache / name).exists()] == theirs
