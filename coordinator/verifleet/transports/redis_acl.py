"""Redis users for a fleet: one for coordinators, one for each Celery host, and one for each pool."""

import hashlib
import os
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from verifleet import inputs
from verifleet.errors import UsageError
from verifleet.results.text import decode
from verifleet_agent.worker.wire import Keys, pool_queue

# An allow-list, because even `+@all -@dangerous` lets SCAN show other hosts' keys.
_CONNECT = "+hello +ping +select"
_DIAL = "+lpush +llen +blpop +set +expire +del"


def rules(
    hosts: Sequence[str], passwords: Path, pools: Mapping[str, Sequence[str]] | None = None
) -> list[str]:
    """`pools` have their own Celery hosts, which their runners dial."""
    users = {"coordinator": f"~verifleet:* {_DIAL}"}
    for pool, members in (pools or {}).items():
        users[f"runner-{quote(pool, safe='')}"] = " ".join(
            [f"(~{pool_queue(pool)} +brpop +llen)", *(f"(~{Keys(name).every} {_DIAL})" for name in members)]
        )
    for keys in map(Keys, hosts):
        # Each pair of brackets ties commands to keys, so a host cannot even add to its own queue.
        users[f"host-{keys.quoted}"] = (
            f"(~{keys.jobs} +brpop +llen) (~{keys.lease('*')} +get) (~{keys.out('*')} +rpush +llen +expire)"
        )
    return [
        "user default off resetchannels -@all",
        *(
            f"user {name} on #{_password_hash(passwords / name)} resetchannels -@all {_CONNECT} {rights}"
            for name, rights in users.items()
        ),
    ]


def _password_hash(path: Path) -> str:
    try:
        if not path.exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(secrets.token_hex(24) + "\n")
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}", "Name another folder with --passwords."
        ) from None
    password = decode(inputs.read_bytes(path, 1 << 20), "replace").strip()
    if not password:
        raise UsageError(f"{path} holds no password", "Write one there, or delete the file to have one made.")
    return hashlib.sha256(password.encode()).hexdigest()
