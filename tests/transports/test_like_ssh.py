"""Verifleet logs in where `ssh HOST true` does with a known host key, and nowhere else."""

import getpass
import subprocess
from contextlib import ExitStack

import pytest

from tests.support.project import PASSES
from tests.support.sshd import make_key, public, running_agent, running_sshd
from tests.support.waiting import free_port


def keygen(*words):
    subprocess.run(["ssh-keygen", "-q", *words], check=True, capture_output=True)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It trusts an authority's user certificates, and has a host certificate from it."""
    folder = tmp_path_factory.mktemp("certified")
    authority, key = make_key(folder / "authority"), make_key(folder / "certified")
    keygen("-s", authority, "-I", "rack", "-h", "-n", "127.0.0.1", f"{key}.pub")
    settings = (f"TrustedUserCAKeys {authority}.pub", f"HostKey {key}", f"HostCertificate {key}-cert.pub")
    with running_sshd(folder / "sshd", *settings) as running:
        running.authority, running.host_key = authority, key
        running.known_hosts.write_text(f"[127.0.0.1]:{running.port} {public(key)}\n")
        yield running


class Setting:
    """What a user has. Each case changes it, and gives lines for the host in ssh_config."""

    def __init__(self, project, server, stack):
        self.folder, self.env, self.server, self.stack = project.folder, project.env, server, stack
        self.key = f"IdentityFile {server.identity}"
        self.trust = f"UserKnownHostsFile {server.known_hosts}"
        self.stranger = make_key(self.folder / "stranger")

    def file(self, name, text, mode=0o600):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(mode)
        return self.folder / name

    def agent(self):
        return self.stack.enter_context(running_agent(self.server.identity))

    def usual_agent(self):
        self.env["SSH_AUTH_SOCK"] = self.agent()
        return f"IdentityFile {self.stranger}"

    def certificate(self, *options):
        keygen(
            "-s", self.server.authority, "-I", "x", "-n", getpass.getuser(), *options, f"{self.stranger}.pub"
        )
        moved = (self.folder / "stranger-cert.pub").rename(self.folder / "elsewhere")
        return f"IdentityFile {self.stranger}\nCertificateFile {moved}"

    def authorized_key(self, *options):
        keygen("-N", "", "-f", self.folder / "own", *options)
        with (self.server.folder / "authorized_keys").open("a") as file:
            file.write(public(self.folder / "own") + "\n")
        return f"IdentityFile {self.folder}/own"

    def known(self, text):
        return f"UserKnownHostsFile {self.file('known', text + chr(10))}"

    def revoked(self, *keys):
        listed = "".join(public(key) + "\n" for key in keys)
        return f"RevokedHostKeys {self.file('revoked', listed)}"

    def copied(self, source, name, mode=0o600):
        self.env["KEYS"] = str(self.folder)
        return self.file(name, source.read_text(), mode).parent

    def jump(self, *lines):
        return "\n".join(
            ["ProxyJump gate", "Host gate", "HostName 127.0.0.1", f"Port {self.server.port}", *lines]
        )


ME = getpass.getuser()
LOGS_IN = {
    "plain": lambda s: [s.key, s.trust],
    "another key revoked": lambda s: [s.key, s.trust, s.revoked(s.stranger)],
    "the agent's key": lambda s: [s.usual_agent(), s.trust],
    "IdentityAgent": lambda s: [f"IdentityAgent {s.agent()}", s.trust],
    "CertificateFile": lambda s: [s.certificate(), s.trust],
    "host certificate": lambda s: [s.key, s.known(f"@cert-authority * {public(s.server.authority)}")],
    "KnownHostsCommand": lambda s: [s.key, s.known(""), f"KnownHostsCommand /bin/cat {s.server.known_hosts}"],
    "known without its port": lambda s: [s.key, s.known(f"127.0.0.1 {public(s.server.host_key)}")],
    "HostKeyAlias": lambda s: [s.key, "HostKeyAlias rack", s.known(f"rack {public(s.server.host_key)}")],
    "PKCS8 RSA": lambda s: [s.authorized_key("-t", "rsa", "-b", "2048", "-m", "PKCS8"), s.trust],
    "PKCS8 ECDSA": lambda s: [s.authorized_key("-t", "ecdsa", "-m", "PKCS8"), s.trust],
    "%u in a key": lambda s: [f"IdentityFile {s.copied(s.server.identity, ME)}/%u", s.trust],
    "%u in known hosts": lambda s: [s.key, f"UserKnownHostsFile {s.copied(s.server.known_hosts, ME)}/%u"],
    "${VAR}": lambda s: [s.copied(s.server.identity, "k") and "IdentityFile ${KEYS}/k", s.trust],
    "a space in a path": lambda s: [
        f'IdentityFile "{s.copied(s.server.identity, "a b")}/a b"',
        s.trust,
        "Compression yes",
    ],
    "ProxyJump": lambda s: [s.key, s.trust, s.jump(s.key, s.trust)],
    "ProxyJump with a certificate": lambda s: [s.key, s.trust, s.jump(s.certificate(), s.trust)],
    "a terminal and a forward": lambda s: [
        s.key,
        s.trust,
        "RequestTTY force",
        f"DynamicForward {free_port()}",
    ],
}
REFUSES = {
    "RevokedHostKeys": (lambda s: [s.key, s.trust, s.revoked(s.server.host_key)], "is revoked"),
    "RevokedHostKeys that is missing": (lambda s: [s.key, s.trust, "RevokedHostKeys /no/such"], "/no/such"),
    "IdentitiesOnly": (lambda s: [s.usual_agent(), "IdentitiesOnly yes", s.trust], "authentication as"),
    "IdentityAgent none": (lambda s: [s.usual_agent(), "IdentityAgent none", s.trust], "authentication as"),
    "PubkeyAuthentication no": (lambda s: [s.key, "PubkeyAuthentication no", s.trust], "authentication as"),
    "an expired certificate": (lambda s: [s.certificate("-V", "-2d:-1d"), s.trust], "authentication as"),
    "another authority": (
        lambda s: [s.key, s.known(f"@cert-authority * {public(s.stranger)}")],
        "is unknown",
    ),
    "a key that others can read": (
        lambda s: [f"IdentityFile {s.copied(s.server.identity, 'k', 0o644)}/k", s.trust],
        "bad permissions",
    ),
    "a changed key, off the plain route": (
        lambda s: [s.key, "Compression yes", s.known(f"[127.0.0.1]:{s.server.port} {public(s.stranger)}")],
        "has changed",
    ),
    "a cipher that the server lacks": (lambda s: [s.key, s.trust, "Ciphers 3des-cbc"], "no matching cipher"),
    "a revoked jump host": (
        lambda s: [s.key, s.trust, s.jump(s.key, s.trust, s.revoked(s.server.host_key))],
        "is revoked",
    ),
    "a proxy that fails": (lambda s: [s.key, s.trust, "ProxyCommand sh -c 'echo no token >&2'"], "no token"),
}


@pytest.fixture
def both(project, server):
    """Whether `ssh` logs in, and Verifleet's cell."""

    def try_both(case):
        with ExitStack() as stack:
            lines = case(Setting(project, server, stack))
            text = "\n".join(["Host rack", "HostName 127.0.0.1", f"Port {server.port}", *lines, ""])
            config = project.folder / project.write("home/.ssh/config", text)
            project.env["HOME"] = str(project.folder / "home")
            project.configure({"rack": {"transport": "ssh"}})
            real = subprocess.run(
                ["ssh", "-F", config, "-o", "UpdateHostKeys=no", "rack", "true"],
                env=project.env,
                stdin=subprocess.DEVNULL,
                start_new_session=True,  # with no terminal to ask on
            )
            (cell,) = project("run", project.script("a.sh", PASSES), "--json").cells.values()
        return real.returncode == 0, cell

    return try_both


@pytest.mark.parametrize("name", LOGS_IN)
def test_both_log_in(both, name):
    ssh_logged_in, cell = both(LOGS_IN[name])
    assert (ssh_logged_in, cell["verdict"]) == (True, "PASS"), cell["reason"]


@pytest.mark.parametrize("name", REFUSES)
def test_both_refuse_and_the_reason_names_the_cause(both, name):
    case, cause = REFUSES[name]
    ssh_logged_in, cell = both(case)
    assert (ssh_logged_in, cell["verdict"]) == (False, "UNREACHABLE")
    assert cause in cell["reason"]


@pytest.mark.parametrize("where", ["host", "jump host"])
def test_a_key_that_ssh_is_told_not_to_check_is_checked(both, where):
    lax = "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nCompression yes"
    ssh_logged_in, cell = both(
        lambda s: [s.key, *([lax] if where == "host" else [s.trust, s.jump(s.key, lax)])]
    )
    assert (ssh_logged_in, cell["verdict"]) == (True, "UNREACHABLE")
    assert "is unknown" in cell["reason"]
