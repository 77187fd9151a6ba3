"""What is particular to SSH, against real servers."""

import os
import re
import shutil
import signal
import socket
import subprocess

import pytest

from tests.support.project import PASSES
from tests.support.sshd import CLIENTS, make_key, public, running_agent, running_sshd
from tests.support.waiting import free_port, pid_from
from verifleet.errors import Unreachable
from verifleet.transports import ssh_fabric
from verifleet.transports.ssh_config import Login

either_client = pytest.mark.parametrize("client", [{"ssh_args": it} for it in CLIENTS.values()], ids=CLIENTS)


@pytest.fixture
def user(project):
    """A project whose user has a home of their own, and a script that passes."""
    project.env["HOME"] = str(project.folder / "home")
    project.write("home/.ssh/config", "")
    project.script("a.sh", PASSES)
    return project


@pytest.fixture(scope="module")
def bastion(tmp_path_factory):
    with running_sshd(tmp_path_factory.mktemp("bastion")) as server:
        yield server


def cell(project, host=None, *options):
    if host:
        project.configure({"h": host})
    (only,) = project("run", "a.sh", "--json", *options).cells.values()
    return only


def with_known_hosts(project, sshd, text):
    return sshd.host(known_hosts=project.write("known hosts", text))


def stanza(name, server, *more):
    lines = [f"Host {name}", "HostName 127.0.0.1", f"Port {server.port}", f"IdentityFile {server.identity}"]
    return "\n".join([*lines, *more, ""])


@pytest.mark.parametrize(("client", "software"), [("fabric", "paramiko"), ("ssh", "OpenSSH")])
def test_a_plain_login_is_fabrics_and_any_other_is_the_programs(project, tmp_path, client, software):
    project.script("a.sh", PASSES)
    with running_sshd(tmp_path / "sshd", "LogLevel DEBUG") as server:
        assert cell(project, server.host(ssh_args=CLIENTS[client]))["verdict"] == "PASS"
    assert re.findall("remote software version ([A-Za-z]+)", (server.folder / "log").read_text()) == [
        software
    ]


def test_an_unknown_key_is_refused_and_the_printed_command_trusts_it(user, sshd):
    refused = cell(user, with_known_hosts(user, sshd, ""))
    assert refused["verdict"] == "UNREACHABLE" and "is unknown" in refused["reason"]
    subprocess.run(refused["remedy"].splitlines()[-1], shell=True, check=True)
    assert cell(user)["verdict"] == "PASS"


def test_a_changed_key_is_refused(user, sshd):
    stranger = public(make_key(user.folder / "stranger"))
    refused = cell(user, with_known_hosts(user, sshd, f"[127.0.0.1]:{sshd.port} {stranger}\n"))
    assert refused["verdict"] == "UNREACHABLE" and "has changed" in refused["reason"]


def test_a_revoked_key_is_refused_though_it_is_also_listed(user, sshd):
    listed = sshd.known_hosts.read_text()
    assert "is revoked" in cell(user, with_known_hosts(user, sshd, f"{listed}@revoked {listed}"))["reason"]


def test_authorities_wildcards_old_keys_and_a_second_key_type_break_nothing(user, sshd):
    old = public(make_key(user.folder / "old", "ecdsa"))
    ours = public(sshd.folder / "host_ecdsa")
    text = (
        f"@cert-authority * {old}\nnonsense\n[127.0.0.?]:* {ours} a comment\n[127.0.0.1]:{sshd.port} {old}\n"
    )
    assert cell(user, with_known_hosts(user, sshd, text))["verdict"] == "PASS"


def test_an_alias_resolves_through_include_and_hashed_known_hosts(user, sshd):
    user.write("home/.ssh/config", f"Include {user.folder}/more\n")
    user.write("more", stanza("rack", sshd, "ProxyJump none", "IdentityFile /no/such/key"))
    known = user.folder / user.write("home/.ssh/known_hosts", sshd.known_hosts.read_text())
    subprocess.run(["ssh-keygen", "-H", "-f", known], check=True, capture_output=True)
    assert cell(user, {"transport": "ssh", "address": "rack"})["verdict"] == "PASS"


def test_user_at_host_needs_no_configuration_and_uses_ssh_agent(user, sshd):
    (user.folder / "verifleet.toml").unlink()
    user.write("home/.ssh/known_hosts", sshd.known_hosts.read_text())
    assert "authentication as" in cell(user, None, "--on", sshd.address)["reason"]
    with running_agent(sshd.identity) as user.env["SSH_AUTH_SOCK"]:
        assert cell(user, None, "--on", sshd.address)["verdict"] == "PASS"


def test_a_jump_host_is_used_and_its_key_is_checked_too(user, sshd, bastion):
    user.write("home/.ssh/config", stanza("gate", bastion) + stanza("rack", sshd, "ProxyJump gate"))
    user.write("home/.ssh/known_hosts", sshd.known_hosts.read_text())
    assert (
        f"[127.0.0.1]:{bastion.port} is unknown"
        in cell(user, {"transport": "ssh", "address": "rack"})["reason"]
    )
    user.write("home/.ssh/known_hosts", sshd.known_hosts.read_text() + bastion.known_hosts.read_text())
    assert cell(user)["verdict"] == "PASS"


def test_a_hosts_own_key_and_known_hosts_serve_its_jump_host_too(user, sshd):
    known = user.write("100% known", sshd.known_hosts.read_text())
    user.write("elsewhere", f"Host gate\nHostName 127.0.0.1\nPort {sshd.port}\n")
    host = sshd.host(known_hosts=known, ssh_args=["-F", "elsewhere", "-J", "gate"])
    assert cell(user, host)["verdict"] == "PASS"


def test_a_proxy_command_is_used(user, sshd, bastion):
    trust = f"-o UserKnownHostsFile={bastion.known_hosts}"
    proxy = (
        f"ProxyCommand ssh -F /dev/null -i {bastion.identity} {trust} -p {bastion.port} -W %h:%p 127.0.0.1"
    )
    user.write("home/.ssh/config", stanza("rack", sshd, proxy))
    assert cell(user, sshd.host(address="rack", ssh_args=[]))["verdict"] == "PASS"
    assert "Accepted publickey" in (bastion.folder / "log").read_text()


def test_a_stray_word_in_ssh_args_does_not_lead_to_another_machine(user, sshd):
    user.write("home/.ssh/config", stanza("rack", sshd) + stanza("gate", sshd))
    found = cell(user, sshd.host(address="rack", ssh_args=["gate"]))
    assert found["verdict"] == "UNREACHABLE" and "gate" in found["reason"]


def test_a_loop_of_jump_hosts_is_named(user, sshd):
    user.write("home/.ssh/config", stanza("a", sshd, "ProxyJump b") + stanza("b", sshd, "ProxyJump a"))
    assert "loop" in cell(user, {"transport": "ssh", "address": "a"})["remedy"]


@either_client
def test_banners_and_start_up_noise_do_not_break_the_channel(user, tmp_path, client):
    (tmp_path / "banner").write_text("Authorized use only\n")
    noise = 'echo Hi; head -c 3000000 /dev/zero >&2; printf "no newline"; eval "$SSH_ORIGINAL_COMMAND"'
    with running_sshd(tmp_path / "sshd", f"Banner {tmp_path}/banner", f"ForceCommand {noise}") as server:
        assert cell(user, server.host(**client))["verdict"] == "PASS"


def test_a_sudo_that_wants_a_password_is_named(user, sshd):
    refused = cell(user, sshd.host(via=["sh", "-c", "echo 'sudo: a password is required' >&2; exit 1"]))
    assert (refused["cause"], refused["reason"]) == ("no-privilege", "sudo wants a password")


@pytest.mark.parametrize(
    ("via", "said"), [("echo Account expired.", "expired"), ("printf 'a\\nLocked'", "Locked")]
)
def test_a_login_that_refuses_on_standard_output_is_quoted(user, sshd, via, said):
    assert said in cell(user, sshd.host(via=["sh", "-c", f"{via}; exit 1"]))["reason"]


@either_client
def test_more_hosts_than_sshd_admits_at_once_all_get_through(user, sshd, client):
    user.configure({f"h{number}": sshd.host(connect_timeout=120, **client) for number in range(16)})
    assert list(user("run", "a.sh", "--json").verdicts.values()) == ["PASS"] * 16


def test_the_defaults_of_ssh_are_asked_for_once_however_many_hosts_want_them(user, sshd):
    asked = user.folder / "asked"
    user.write("bin/ssh", f'#!/bin/sh\necho "$*" >> {asked}; exec {shutil.which("ssh")} "$@"')
    (user.folder / "bin/ssh").chmod(0o755)
    user.env["PATH"] = f"{user.folder}/bin:{user.env['PATH']}"
    user.configure({f"h{number}": sshd.host(connect_timeout=120) for number in range(8)})
    assert list(user("run", "a.sh", "--json").verdicts.values()) == ["PASS"] * 8
    assert asked.read_text().splitlines().count("-G -F /dev/null localhost") == 1


@either_client
def test_refused_silent_and_frozen_hosts_are_unreachable_and_hold_up_no_other(user, sshd, client):
    user.script("b.sh", f'[ "$FROZEN" ] && echo $PPID > {user.folder}/pid && kill -STOP $PPID; {PASSES}')
    with socket.create_server(("127.0.0.1", 0)) as mute:
        user.configure(
            {
                "refused": sshd.host(address=f"127.0.0.1:{free_port()}", **client),
                "silent": sshd.host(address=f"127.0.0.1:{mute.getsockname()[1]}", **client),
                "frozen": sshd.host(via=["env", "FROZEN=1"], **client),
                "well": sshd.host(**client),
            }
        )
        running = user.start("run", "b.sh", "--json")
        frozen_agent = pid_from(user.folder / "pid")
        try:
            ran = user.finish(running)
        finally:
            os.kill(frozen_agent, signal.SIGCONT)
    cells = {host: cell for (_, host), cell in ran.cells.items()}
    assert (ran.status, cells.pop("well")["verdict"]) == (3, "PASS")
    assert {cell["verdict"] for cell in cells.values()} == {"UNREACHABLE"}
    assert "Connection refused" in cells["refused"]["reason"]
    assert "did not answer within 10 s" in cells["silent"]["reason"]
    assert cells["frozen"]["reason"] == "no answer: the host was silent for 10 s"


def test_a_name_that_cannot_be_put_to_a_resolver_is_unreachable():
    login = Login("rack..7", 22, "me", (), ())
    with pytest.raises(Unreachable, match="cannot connect to rack"), ssh_fabric.log_in(login, ["true"], 1):
        pass
