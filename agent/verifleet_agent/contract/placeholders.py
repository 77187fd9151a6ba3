"""`{scratch}`, `{subject}`, `{artifact}` and `{artifact.NAME}`, in commands and their environments."""

from __future__ import annotations

import re
from typing import Iterable, Mapping, Sequence

from verifleet_agent.contract.messages import Artifact, Program, Setup

SCRATCH, SUBJECT, ARTIFACT = "{scratch}", "{subject}", "{artifact}"

# ${subject} and ${artifact} are a shell's own variables.
_ANY = r"\{scratch\}|(?<!\$)\{(?:subject|artifact(?:\.[^{}\s]+)?)\}"


def of_program(program: Program) -> set[str]:
    return found_in((*program.command, *program.env.values()))


def of_setup(setup: Setup | None) -> set[str]:
    return found_in((*setup.up, *setup.down, *setup.env.values())) if setup else set()


def for_artifacts(artifacts: Sequence[Artifact]) -> dict[str, Artifact]:
    """The bare `{artifact}` is the only artifact, or the only one that was given no name."""
    unnamed = [artifact for artifact in artifacts if not artifact.named] or artifacts
    bare = {ARTIFACT: unnamed[0]} if len(unnamed) == 1 else {}
    return {**bare, **{f"{{artifact.{artifact.name}}}": artifact for artifact in artifacts}}


def fill(text: str, values: Mapping[str, str]) -> str:
    """In one pass, so that a value is never searched for placeholders itself."""
    return re.sub(_ANY, lambda found: values.get(found[0], found[0]), text) if values else text


def found_in(texts: Iterable[str]) -> set[str]:
    return {found for text in texts if "{" in text for found in re.findall(_ANY, text)}
