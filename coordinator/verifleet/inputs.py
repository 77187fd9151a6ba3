"""The one place that reads users' files, as people really save them."""

import dataclasses
import re
import stat
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from verifleet.errors import UsageError, suggestion
from verifleet.results.text import decode
from verifleet_agent.contract import conditions
from verifleet_agent.contract.conditions import Condition

MAX_TOML_BYTES = 4 << 20
MAX_NAME_LENGTH = 200

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DURATION = (
    r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?) *"
)
# tomllib takes quadratic time and memory over the parts of a dotted key.
_LONG_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){64}"""
_TOML_TYPES = {
    "`str`": "text in quotes",
    "`bool`": "true or false",
    "`int`": "a whole number",
    "`float`": "a number",
    "`array`": "a list in [ ]",
    "`object`": "a table",
}

T = TypeVar("T")


def read_bytes(path: Path, limit: int) -> bytes:
    return b"".join(read_pieces(path, limit))


def read_pieces(path: Path, limit: int) -> Iterator[bytes]:
    size = 0
    try:
        if stat.S_ISDIR(path.stat().st_mode):
            raise UsageError(f"{path} is a folder", "Name a file.")
        with path.open("rb") as file:
            while (piece := file.read(1 << 20)) and (size := size + len(piece)) <= limit:
                yield piece
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot read {path}: {why}", "Check the path and its permissions.") from None
    if size > limit:
        raise UsageError(f"{path} is larger than the limit of {limit >> 20} MiB", "Is it the right file?")


def read_toml_text(path: Path) -> str:
    try:
        return decode(read_bytes(path, MAX_TOML_BYTES))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path} is not UTF-8 at line {line}", "Save it as UTF-8.") from None


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_toml_text(path), str(path))


def parse_toml(text: str, where: str) -> dict[str, Any]:
    too_deep = UsageError(f"{where} is nested too deeply", "Flatten it.")
    if re.search(_LONG_KEY, text):
        raise too_deep
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise UsageError(f"{where} is not valid TOML: {error}", _toml_hint(text, str(error))) from None
    except RecursionError:
        raise too_deep from None


def _toml_hint(text: str, complaint: str) -> str:
    """For what pasting brings along. The line itself is not quoted, since it may hold a password."""
    place = re.search(r"at line (\d+)", complaint)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    if re.search("[\u2018-\u201f]", line):
        return "Use straight quotes, not curly ones."
    if hidden := next((c for c in line if not c.isprintable() and c != "\t"), None):
        return f"That line has an invisible character, U+{ord(hidden):04X}: type it again."
    return "Remove the ``` lines." if line.lstrip().startswith("```") else "Correct it."


def check_keys(table: Mapping[str, object], known: Iterable[str], where: str) -> None:
    choices = set(known)
    for key in table:
        if key not in choices:
            raise UsageError(f"{where}: unknown key {key!r}", suggestion(key, choices))


def as_table(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError(f"{where} must be a table", "Write it as a [section] with its keys below.")
    return value


def typed(table: object, shape: type[T], where: str) -> T:
    """A TOML table as the dataclass `shape`."""
    check_keys(as_table(table, where), (field.name for field in dataclasses.fields(shape)), where)  # type: ignore[arg-type]
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        if wrong_type := re.fullmatch(r"Expected `(.*)`, got (`.*`)", problem):
            wanted = [_TOML_TYPES.get(f"`{name}`") for name in wrong_type[1].split(" | ")]
            got = _TOML_TYPES.get(wrong_type[2], wrong_type[2])
            raise UsageError(
                f"{where}: {key.rstrip('`')} is {got}", f"Make it {' or '.join(filter(None, wanted))}."
            ) from None
        problem = problem.replace("Object missing required field", "it lacks the key")
        raise UsageError(f"{where}: {key.rstrip('`')} {problem}".replace("  ", " "), "Correct it.") from None


def listed(given: str | Iterable[str]) -> list[str]:
    """A setting that may be one text or several."""
    return [given] if isinstance(given, str) else list(given)


def checked_name(name: str, what: str) -> str:
    if not name.strip() or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise UsageError(
            f"{name[:60]!r} cannot be the name of a {what}",
            f"Use 1 to {MAX_NAME_LENGTH} printable characters.",
        )
    return name


def parse_conditions(texts: str | Iterable[str], where: str) -> tuple[Condition, ...]:
    try:
        return conditions.parse_all(listed(texts))
    except conditions.ConditionError as error:
        raise UsageError(f"{where}: {error}") from None


def parse_seconds(value: str | float, where: str) -> float:
    """A number of seconds, or text such as `90s`, `1h30m` or `48 hours`."""
    text = str(value).strip().lower()
    if re.fullmatch(f"(?:{_DURATION})+", text):
        seconds = sum(float(number) * _SECONDS[unit[0]] for number, unit in re.findall(_DURATION, text))
    else:
        seconds = float(text) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", text) else 0
    if seconds <= 0:
        raise UsageError(
            f"{where}: {value!r} is not a length of time",
            'Give seconds above 0, or text such as "90s" or "48h".',
        )
    return seconds
