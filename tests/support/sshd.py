"""A real sshd on a free loopback port."""

import getpass
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.waiting import accepts_connections, free_port, wait_until

# The `ssh_args` for each client. Any option takes a login away from Fabric, one in the machine's own
# ssh_config too, so that file is not read.
CLIENTS = {"fabric": ["-F", os.devnull], "ssh": ["-F", os.devnull, "-4"]}


def make_key(path, kind="ed25519", passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-C", "", "-f", path], check=True)
    return Path(path)


def public(key):
    return Path(f"{key}.pub").read_text().strip()


@dataclass
class Sshd:
    folder: Path
    port: int
    user = getpass.getuser()

    @property
    def identity(self):
        return self.folder / "client"

    @property
    def known_hosts(self):
        return self.folder / "known_hosts"

    @property
    def address(self):
        return f"{self.user}@127.0.0.1:{self.port}"

    def host(self, **more):
        """The keys of a `[hosts.NAME]` table."""
        return {
            "transport": "ssh",
            "address": self.address,
            "identity_file": str(self.identity),
            "known_hosts": str(self.known_hosts),
            "ssh_args": CLIENTS["fabric"],
            **more,
        }


@contextmanager
def running_sshd(folder, *settings):
    """Logins get an empty home in `folder`, so they neither read nor change the real one."""
    program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "sshd is missing: run `make setup`"
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    (folder / "home").mkdir(parents=True)
    server = Sshd(folder, free_port())
    host_keys = [make_key(folder / f"host_{kind}", kind) for kind in ("ed25519", "ecdsa")]
    (folder / "authorized_keys").write_text(public(make_key(server.identity)) + "\n")
    server.known_hosts.write_text(f"[127.0.0.1]:{server.port} {public(host_keys[0])}\n")
    lines = [
        *settings,
        f"ListenAddress 127.0.0.1:{server.port}",
        *(f"HostKey {key}" for key in host_keys),
        f"AuthorizedKeysFile {folder / 'authorized_keys'}",
        f"SetEnv HOME={folder / 'home'}",
        "PidFile none",
        "StrictModes no",
        "UsePAM no",
        "PasswordAuthentication no",
        "KbdInteractiveAuthentication no",
    ]
    (folder / "sshd_config").write_text("\n".join(lines) + "\n")
    process = subprocess.Popen([program, "-D", "-f", folder / "sshd_config", "-E", folder / "log"])
    try:
        wait_until(lambda: accepts_connections(server.port), "sshd to listen")
        yield server
    finally:
        process.terminate()
        process.wait()


@contextmanager
def running_agent(key):
    """Yields the socket of an ssh-agent that holds the key."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's are too long for a socket
        address = os.path.join(folder, "agent")
        with subprocess.Popen(["ssh-agent", "-D", "-a", address], stdout=subprocess.DEVNULL) as agent:
            try:
                wait_until(lambda: os.path.exists(address), "ssh-agent")
                subprocess.run(
                    ["ssh-add", "-q", key], env=os.environ | {"SSH_AUTH_SOCK": address}, check=True
                )
                yield address
            finally:
                agent.terminate()
