"""Users' verifiers: scripts, binaries and folders to send, and commands that are already on the host."""

import codecs
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from verifleet import agent_source, inputs
from verifleet.blobs import sources
from verifleet.catalogue import declarations
from verifleet.catalogue.settings import Settings, build
from verifleet.catalogue.supplies import Supplies
from verifleet.catalogue.verifier import Verifier
from verifleet.errors import UsageError
from verifleet.results.text import decode

MAX_SCRIPT_BYTES = 64 << 20

_PYTHON, _SHELL = ".py", ".sh"
_PEP_723_KEYS = ("dependencies", "requires-python", "tool")
_OWN_HEADING = rb"(?m)^#[ \t]*\[tool\.verifleet\][ \t\r]*$"
_ELF = b"\x7fELF"


@dataclass(frozen=True)
class _Configured(Settings):
    path: str | None = None
    command: list[str] | None = None


def from_file(
    path: Path,
    supplies: Supplies,
    name: str | None = None,
    overrides: dict[str, object] | None = None,
    helpers: Mapping[str, bytes] | None = None,
    overrides_at: str = "",
) -> Verifier:
    """`helpers` are files to put beside a script, by their names there."""
    name = inputs.checked_name(name or path.stem, "verifier")
    file_name = inputs.checked_name(path.name, "script")
    where = f"{overrides_at}, or {path}" if overrides and overrides_at else f"{path}: [tool.verifleet]"
    if _is_elf(path):
        declared = inputs.typed(overrides or {}, Settings, where)
        return build(name, declared, where, supplies, [f"./{file_name}"], sources.of_program(path))
    code = _as_unix_text(inputs.read_bytes(path, MAX_SCRIPT_BYTES))
    interpreter = _interpreter(code, path)
    settings = {**_metadata(code, path), **(overrides or {})}
    is_python = not interpreter or "python" in " ".join(interpreter) or path.suffix.lower() == _PYTHON
    if is_python and (on_kit := declarations.read(code, str(path))):
        return _kit_verifier(name, on_kit, settings, where, supplies, (file_name, code), helpers)
    declared = inputs.typed(settings, Settings, where)
    return build(name, declared, where, supplies, interpreter, script=(file_name, code), helpers=helpers)


def from_config(name: str, table: object, supplies: Supplies, where: str) -> Verifier:
    given = inputs.typed(table, _Configured, where)
    if "/" in inputs.checked_name(name, "verifier"):
        raise UsageError(f"{where}: a verifier's name cannot hold /", "That marks the cases of a suite.")
    path = supplies.path(given.path) if given.path else None
    if path and os.path.isdir(path):
        if not given.command:
            raise UsageError(
                f"{where}: path is a folder, so it needs a command", 'Add one such as command = ["./run.sh"].'
            )
        return build(name, given, where, supplies, given.command, supplies.folder(path))
    if path and given.command and not os.path.lexists(path):
        raise UsageError(
            f"{where}: {path} does not exist", "Check the path, which starts at this file's folder."
        )
    if bool(given.path) == bool(given.command):
        raise UsageError(
            f"{where} needs either path or command",
            "Use path for a file to send, command for one on the host, and both only for a folder.",
        )
    if path is None:
        return build(name, given, where, supplies, given.command or [])
    overrides = {key: value for key, value in inputs.as_table(table, where).items() if key != "path"}
    return from_file(path, supplies, name, overrides, overrides_at=where)


def read_helper(path: Path) -> bytes:
    content = inputs.read_bytes(path, MAX_SCRIPT_BYTES)
    return _as_unix_text(content) if path.suffix.lower() in (_PYTHON, _SHELL, ".bash") else content


def in_folder(folder: Path) -> list[Path]:
    """The files in it that look meant to be run. Names that start with . or _ are support files."""
    try:
        files = sorted(p for p in folder.iterdir() if not p.name.startswith((".", "_")) and p.name[-1] != "~")
        return [path for path in files if _is_program(path)]
    except OSError as error:
        raise UsageError(
            f"Cannot read {error.filename}: {error.strerror}", "Check its permissions."
        ) from None


def _is_program(path: Path) -> bool:
    """Also for a broken link or a script with no #! line, so that reading it refuses it by name."""
    if not path.is_file():
        return not path.exists()
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(_ELF):  # unless it is a library or an object
        return not re.search(r"\.(so[.0-9]*|k?o)$", path.name)
    if path.suffix.lower() in (_PYTHON, _SHELL) or _as_unix_text(start).startswith(b"#!"):
        return True
    # Some file systems mark every file executable, a README too.
    return (
        path.suffix in ("", ".bash", ".bats", ".pl", ".rb")
        and bool(path.stat().st_mode & 0o111)
        and not path.name.isupper()
    )


def _is_elf(path: Path) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_ELF)) == _ELF
    return False


def _interpreter(code: bytes, path: Path) -> list[str]:
    """Empty for the Python that runs the agent."""
    first_line = code.partition(b"\n")[0].decode(errors="replace")
    if first_line.startswith("#!") and first_line[2:].strip():
        return first_line[2:].strip().split(maxsplit=1)  # as the kernel splits it
    if path.suffix.lower() in (_PYTHON, _SHELL):
        return ["sh"] if path.suffix.lower() == _SHELL else []
    raise UsageError(f"Cannot tell how to run {path}", "Give it a #! line, or end its name in .py or .sh.")


def _kit_verifier(
    name: str,
    declared: declarations.Declared,
    settings: dict[str, object],
    where: str,
    supplies: Supplies,
    script: tuple[str, bytes],
    helpers: Mapping[str, bytes] | None,
) -> Verifier:
    """Settings given beside the code win over those of its decorator."""
    defaults = {"claim": declared.claim, "needs": declared.needs, "timeout": declared.timeout}
    own = declared.program(f"{script[0]}: @verifier")
    given = inputs.typed({**defaults, **settings}, Settings, where)
    if given.protocol != "json":
        raise UsageError(f"{where}: a verifier built on the kit speaks json", "Remove protocol.")
    plain = build(name, given, where, supplies, [], script=script, helpers=helpers)
    scratch = own.scratch or plain.program.scratch
    program = replace(plain.program, scratch=scratch, control=own.control, source=own.source)
    on_kit = Verifier.make(name, given.claim, "json", program, agent_source.kit_digest().encode())
    return replace(on_kit, sources=plain.sources)


def _as_unix_text(code: bytes) -> bytes:
    """Undoes what Windows editors add. Only the first line decides, since a script may carry a payload."""
    if code.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return decode(code, "replace").encode()
    code = code.removeprefix(codecs.BOM_UTF8)
    if b"\n" not in code:
        return code.replace(b"\r", b"\n")
    return code.replace(b"\r\n", b"\n") if code.partition(b"\n")[0].endswith(b"\r") else code


def _metadata(code: bytes, path: Path) -> dict[str, object]:
    """`[tool.verifleet]` from a PEP 723 comment block."""
    where = f"The `# /// script` block of {path}"
    opening = re.search(rb"(?m)^#[ \t]*///[ \t]*script[ \t\r]*\n", code)
    if not opening:
        if re.search(_OWN_HEADING, code):
            raise UsageError(f"{where} is not opened", "Put the line `# /// script` above [tool.verifleet].")
        return {}
    lines = [""] * code.count(b"\n", 0, opening.end())  # so that an error names the file's own line
    for line in code[opening.end() :].decode(errors="replace").split("\n"):
        if re.fullmatch(r"#\s*///\s*", line):
            own = _own_table(inputs.parse_toml("\n".join(lines), where), where)
            if not own and re.search(_OWN_HEADING, code.split(b"\n", len(lines))[-1]):
                raise UsageError(f"{where} ends before [tool.verifleet]", "Put the settings in that block.")
            return own
        if not line.startswith("#"):
            break
        lines.append(line[1:].removeprefix(" ").rstrip("\r"))
    raise UsageError(f"{where} is not closed", "End it with the line `# ///`.")


def _own_table(block: dict[str, object], where: str) -> dict[str, object]:
    """Other tools share the block, but needs that were passed over would let any host pass."""
    tools = inputs.as_table(block.get("tool", {}), where)
    misplaced = [key for key in block if key not in _PEP_723_KEYS]
    others = (name for name in tools if name != "verifleet")
    misspelt = [
        f"tool.{name}" for name in others if get_close_matches(name.lower(), ["verifleet"], cutoff=0.75)
    ]
    if stray := misplaced + misspelt:
        raise UsageError(f"{where} has the unknown key {stray[0]!r}", "Put settings under [tool.verifleet].")
    return inputs.as_table(tools.get("verifleet", {}), where)
