"""Users' verifiers: script files, and commands that are already on the host."""

import codecs
import re
from dataclasses import dataclass, field
from pathlib import Path

from verifleet import inputs, protocols
from verifleet.errors import UsageError, suggestion
from verifleet.verifier import Verifier
from verifleet_agent.messages import SCRATCH, Program

MAX_SCRIPT_BYTES = 64 << 20
DEFAULT_TIMEOUT = 300.0

_PYTHON, _SHELL = ".py", ".sh"


@dataclass(frozen=True)
class _Declared:
    claim: str = ""
    needs: str | list[str] = field(default_factory=list)
    protocol: str = "json"
    timeout: float | str = DEFAULT_TIMEOUT
    env: dict[str, str | int] = field(default_factory=dict)


@dataclass(frozen=True)
class _Configured(_Declared):
    path: str | None = None
    command: list[str] | None = None


def from_file(path: Path, name: str | None = None, overrides: dict[str, object] | None = None) -> Verifier:
    code = _as_unix_text(inputs.read_bytes(path, MAX_SCRIPT_BYTES))
    first_line = code.partition(b"\n")[0].decode(errors="replace")
    if first_line.startswith("#!") and first_line[2:].strip():
        interpreter = first_line[2:].strip().split(maxsplit=1)  # as the kernel splits it
    elif path.suffix.lower() in (_PYTHON, _SHELL):
        interpreter = ["sh"] if path.suffix.lower() == _SHELL else []
    else:
        raise UsageError(
            f"Cannot tell how to run {path}", "Give it a #! line, or end its name in .py or .sh."
        )
    where = f"{path}: [tool.verifleet]"
    declared = inputs.typed({**_metadata(code, path), **(overrides or {})}, _Declared, where)
    name = inputs.checked_name(name or path.stem, "verifier")
    return _verifier(name, declared, interpreter, {inputs.checked_name(path.name, "script"): code}, where)


def from_config(name: str, table: object, folder: Path, where: str) -> Verifier:
    given = inputs.typed(table, _Configured, where)
    if "/" in inputs.checked_name(name, "verifier"):
        raise UsageError(f"{where}: a verifier's name cannot hold /", "That marks the cases of a suite.")
    if bool(given.path) == bool(given.command):
        raise UsageError(
            f"{where} needs either path or command",
            "Use path for a file to send, command for one on the host.",
        )
    verifier = _verifier(name, given, given.command or [], {}, where)  # so that mistakes are placed here
    if given.path is None:
        return verifier
    overrides = {key: value for key, value in inputs.as_table(table, where).items() if key != "path"}
    return from_file(folder / Path(given.path).expanduser(), name, overrides)


def in_folder(folder: Path) -> list[Path]:
    """The files in it that look like scripts. Names that start with . or _ are support files."""
    try:
        files = sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith((".", "_")))
        return [path for path in files if not path.name.endswith("~") and _is_script(path)]
    except OSError as error:
        raise UsageError(
            f"Cannot read {error.filename}: {error.strerror}", "Check its permissions."
        ) from None


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in (_PYTHON, _SHELL) or _as_unix_text(file.read(8)).startswith(b"#!")


def _verifier(
    name: str, given: _Declared, command: list[str], files: dict[str, bytes], where: str
) -> Verifier:
    if given.protocol not in protocols.NAMES:
        raise UsageError(
            f"{where}: unknown protocol {given.protocol!r}", suggestion(given.protocol, protocols.NAMES)
        )
    env = {key: str(value) for key, value in given.env.items()}
    if any(not key or "=" in key for key in env) or any("\0" in w for w in (*env, *env.values(), *command)):
        raise UsageError(f"{where}: env or command cannot be passed to a process", "Remove the = or NUL.")
    program = Program(
        timeout=inputs.parse_seconds(given.timeout, f"{where}: timeout"),
        needs=[str(need) for need in inputs.parse_conditions(given.needs, f"{where}: needs")],
        scratch=any(SCRATCH in word for word in (*env.values(), *command)),
        env=env,
        command=command,
        script=next(iter(files), None),
        agents_python=not command,
        files=files,
    )
    return Verifier.make(name, given.claim, given.protocol, program)


def _as_unix_text(code: bytes) -> bytes:
    """Undoes what Windows editors add. Only the first line decides, since a script may carry a payload."""
    if code.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return inputs.decode(code, "replace").encode()
    code = code.removeprefix(codecs.BOM_UTF8)
    return code.replace(b"\r\n", b"\n") if code.partition(b"\n")[0].endswith(b"\r") else code


def _metadata(code: bytes, path: Path) -> dict[str, object]:
    """`[tool.verifleet]` from a PEP 723 comment block."""
    opening = re.search(rb"(?m)^# /// script[ \t\r]*\n", code)
    if not opening:
        return {}
    lines: list[str] = []
    for line in code[opening.end() :].decode(errors="replace").split("\n"):
        if line.rstrip() == "# ///":
            where = f"The `# /// script` block of {path}"
            tool = inputs.as_table(inputs.parse_toml("\n".join(lines), where).get("tool", {}), where)
            return inputs.as_table(tool.get("verifleet", {}), where)
        if not line.startswith("#"):
            break
        lines.append(line[1:].removeprefix(" ").rstrip("\r"))
    raise UsageError(f"The `# /// script` block of {path} is not closed", "End it with the line `# ///`.")
