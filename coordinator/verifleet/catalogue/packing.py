"""One file that holds a verifier, the agent and the judge, as source that its recipient can read."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from verifleet import agent_source
from verifleet.catalogue.verifier import Verifier
from verifleet.errors import UsageError
from verifleet.hosts import definitions
from verifleet_agent import boot
from verifleet_agent.contract.conditions import facts_in, parse_all
from verifleet_agent.contract.definitions import Definitions

_SIGNATURE_BYTES = 55
_MAX_BYTES = 80 << 20
_COORDINATOR = Path(__file__).parents[1]
_JUDGE = ("__init__.py", "protocols/*.py", "results/__init__.py", "results/result.py", "results/text.py")

_HEAD = """\
#!/usr/bin/env python3
# A verifier packed by Verifleet. It needs Python 3.8 or later, and nothing else.
#
#     python3 THIS_FILE > result.json
#
# Its sender stores the result with `verifleet import result.json`. The result names this host and
# describes its kernel and cgroups; nothing is sent anywhere. Scratch cgroups are made only where systemd
# delegates, unless an option allows more (see --help), and are removed afterwards.
import sys

if sys.version_info < (3, 8):
    sys.stderr.write("This needs Python 3.8 or later.\\n")
    sys.exit(3)
"""

_TAIL = """
from importlib.machinery import ModuleSpec


class Importer:
    def find_spec(self, name, path=None, target=None):
        for ending in (".py", "/__init__.py"):
            origin = name.replace(".", "/") + ending
            if origin in SOURCES:
                return ModuleSpec(name, self, origin=origin, is_package=ending != ".py")

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        origin = module.__spec__.origin
        exec(compile(SOURCES[origin], origin, "exec"), vars(module))


if __name__ == "__main__":
    sys.meta_path.insert(0, Importer())
    from verifleet.protocols.packed import summary
    from verifleet_agent.standalone import main

    sys.exit(main(ABOUT, SETTINGS, FILES, summary))
"""


def write(verifier: Verifier, path: Path, defined: Definitions) -> None:
    """It replaces an earlier pack, but no other file: that could be the verifier's own source."""
    if verifier.placeholders:
        raise UsageError(
            f"{verifier.name} uses {min(verifier.placeholders)}, and a packed file has no build under test",
            "Run it with `verifleet run`, or pack a verifier that names what is on the host.",
        )
    if sum(blob.size for blob in verifier.program.blobs) > _MAX_BYTES:
        raise UsageError(
            f"{verifier.name} has more than the {_MAX_BYTES >> 20} MiB that can be packed", "Send less."
        )
    asked = facts_in(parse_all(verifier.program.needs))
    definitions.require(defined, asked)
    packed = _pack(verifier, defined.only(asked)).encode()
    try:
        if path.is_file():
            with path.open("rb") as file:
                if not _HEAD.encode().startswith(file.read(_SIGNATURE_BYTES)):
                    raise UsageError(f"{path} exists, and is not a packed verifier", "Choose another name.")
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o777), "wb") as output:
            output.write(packed)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}", "Choose another path.") from None


def _pack(verifier: Verifier, defined: Definitions) -> str:
    about = {
        "verifier": verifier.name,
        "claim": verifier.claim,
        "protocol": verifier.protocol,
        "digest": verifier.digest,
    }
    settings = {key: value for key, value in vars(verifier.program).items() if value and key != "files"}
    settings["definitions"] = defined
    folders = {source.blob.sha256: b"".join(source.read()) for source in verifier.sources}
    tables = {
        "ABOUT": {key: repr(value) for key, value in about.items()},
        "SETTINGS": {key: repr(msgspec.to_builtins(value)) for key, value in settings.items()},
        "FILES": {name: _literal(content) for name, content in (verifier.program.files | folders).items()},
        "SOURCES": {path: _literal(code) for path, code in _sources(verifier.program.module).items()},
    }
    written = [
        "".join([f"{name} = {{\n", *(f"    {key!r}: {value},\n" for key, value in table.items()), "}\n"])
        for name, table in tables.items()
    ]
    return "\n".join([_HEAD, *written, _TAIL])


def _sources(module: str | None) -> dict[str, bytes]:
    """The agent without the rest of its catalogue, and the judge. The verifier's own code comes first."""
    stem = (module or "").replace(".", "/")
    wanted = (f"{stem}.py", f"{stem.rpartition('/')[0]}/_", f"{boot.VERIFIERS}_") if module else ()
    everything = agent_source.sources().items()
    own = {path: code for path, code in everything if path.startswith(wanted)}
    agent = {path: code for path, code in everything if not path.startswith(boot.VERIFIERS)}
    judge = (path for pattern in _JUDGE for path in sorted(_COORDINATOR.glob(pattern)))
    return own | agent | {str(path.relative_to(_COORDINATOR.parent)): path.read_bytes() for path in judge}


def _literal(content: bytes) -> str:
    """An expression for these bytes, which shows text as it is."""
    with suppress(UnicodeDecodeError):
        text = content.decode()
        if (
            text.endswith("\n")
            and "'''" not in text
            and text.replace("\n", "").replace("\t", "").isprintable()
        ):
            return f"r'''{text}'''.encode()"
    return repr(content)
