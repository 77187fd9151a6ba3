import re

import pytest

from verifleet.errors import UsageError
from verifleet.lab.grid import expand
from verifleet.lab.spec import GuestSpec, repository_and_revision


def names(table, base):
    return [name for name, _ in expand("k", table, base)]


def test_a_table_without_lists_keeps_its_name(tmp_path):
    table = {"kernel": "5.10", "cgroup": "hybrid", "swap": True}
    assert expand("old", table, tmp_path) == [("old", GuestSpec("5.10", "hybrid", swap=True))]


def test_only_listed_axes_appear_in_names_whatever_their_order_in_the_table(tmp_path):
    table = {"swap": [False, True], "cgroup": "v2", "kernel": ["6.1", "latest"]}
    assert names(table, tmp_path) == ["k-6.1-noswap", "k-6.1-swap", "k-latest-noswap", "k-latest-swap"]


def test_a_longer_list_renames_nothing(tmp_path):
    assert names({"kernel": ["6.1"]}, tmp_path)[0] == names({"kernel": ["5.10", "6.1"]}, tmp_path)[1]


def test_a_list_can_hold_no_container(tmp_path):
    hosts = dict(expand("k", {"kernel": "6.12", "container": ["none", "privileged"]}, tmp_path))
    assert hosts == {"k-bare": GuestSpec(), "k-privileged": GuestSpec(container="privileged")}


def test_any_command_line_gives_a_short_safe_name_of_its_own(tmp_path):
    lines = ["", "cgroup_disable=memory", "a" * 90 + "=1", "a" * 90 + "=2", "é"]
    found = names({"kernel": "6.12", "cmdline": lines}, tmp_path)
    assert found[:2] == ["k-plain", "k-cgroup_disable-memory"]
    assert all(re.fullmatch(r"[A-Za-z0-9._-]{3,42}", name) for name in found)


def test_a_kernel_path_is_relative_to_the_configuration(tmp_path):
    (tmp_path / "mine+1.deb").touch()
    [(name, spec)] = expand("k", {"kernel": ["mine+1.deb"]}, tmp_path)
    assert (name, spec.kernel) == ("k-mine-1", str(tmp_path / "mine+1.deb"))


@pytest.mark.parametrize("revision", ["HEAD", "main@{1}"])
def test_a_repositorys_path_may_hold_an_at_sign(tmp_path, revision):
    for workspace in ("job", "job@2"):  # as Jenkins names them
        (tmp_path / workspace / "linux").mkdir(parents=True)
    [(_, guest)] = expand("k", {"kernel": f"git:linux@{revision}"}, tmp_path / "job@2")
    assert repository_and_revision(guest.kernel) == (tmp_path / "job@2/linux", revision)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kernel": 5.10}, "read as the number 5.1.*quotes"),
        ({"kernel": "4.19"}, "not a known series.*5.10, 6.1, 6.12, latest"),
        ({"kernel": ""}, "not a known series"),
        ({"kernel": "gone.deb"}, "gone.deb does not exist"),
        ({"kernel": "."}, "has no arch/x86/boot/bzImage"),
        ({"kernel": []}, "empty list"),
        ({"kernel": [["6.1"]]}, "one line of text"),
        ({"kernel": ["6.1", "6.1"]}, "'k-6.1' twice"),
        ({"cgroup": "hybird"}, "Did you mean 'hybrid'"),
        ({"swap": "yes"}, "true or false"),
        ({"container": True}, "cannot be True"),
        ({"cmdline": "a\nb"}, "one line"),
        ({"cmdline": "a" * 2000}, "longer than 1024"),
        ({"cmdline": [f"n={n}" for n in range(257)]}, "257 hosts, and the limit is 256"),
    ],
)
def test_a_bad_value_is_named(tmp_path, table, message):
    with pytest.raises(UsageError, match=message):
        expand("k", {"kernel": "6.12", **table}, tmp_path)


def test_a_kernel_is_required(tmp_path):
    with pytest.raises(UsageError, match="has no kernel"):
        expand("k", {}, tmp_path)


def test_hardware_is_an_axis_like_the_others(tmp_path):
    table = {"kernel": "6.12.111", "arch": ["arm64"], "flavour": ["16k"], "cpus": [1, 4], "memory": ["2GiB"]}
    hosts = dict(expand("k", {**table, "disks": [1], "packages": ["jq", "bats", "jq"]}, tmp_path))
    assert list(hosts) == ["k-arm64-16k-1cpu-2GiB-1disk", "k-arm64-16k-4cpu-2GiB-1disk"]
    assert {(guest.memory, guest.packages) for guest in hosts.values()} == {(2048, ("bats", "jq"))}


def test_kconfig_takes_lines_and_fragment_files(tmp_path):
    (tmp_path / "debug.config").write_bytes(
        b"\xef\xbb\xbf# debugging\r\nCONFIG_KASAN=y\r\n# CONFIG_SMP is not set\r\n"
    )
    [(_, guest)] = expand("k", {"kernel": "git:.@HEAD", "kconfig": ["CONFIG_A=y", "debug.config"]}, tmp_path)
    assert guest.kconfig == ("CONFIG_A=y", "CONFIG_KASAN=y", "# CONFIG_SMP is not set")


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"cpus": 0}, "from 1 to 64"),
        ({"memory": 2048}, "with its unit"),
        ({"flavour": "16k"}, "only arm64"),
        ({"packages": "bats jq"}, "not a package's name"),
        ({"kconfig": ["CONFIG_A=y"]}, "only for git:"),
        ({"kernel": "git:."}, "names no commit"),
        ({"kernel": "git:.@HEAD", "kconfig": "PROVE_LOCKING=y"}, "not an option, nor a file"),
    ],
)
def test_a_mistake_in_hardware_or_a_build_is_named(more, words, tmp_path):
    with pytest.raises(UsageError, match=words):
        expand("k", {"kernel": "6.12", **more}, tmp_path)
