"""What a user may set for a verifier of any kind, and the verifier that results."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from verifleet import inputs, protocols
from verifleet.blobs.sources import Source
from verifleet.catalogue.supplies import DEFAULT_TIMEOUT, Supplies, environment
from verifleet.catalogue.verifier import Verifier
from verifleet.errors import UsageError, suggestion
from verifleet_agent.contract import placeholders
from verifleet_agent.contract.messages import Program


@dataclass(frozen=True)
class Settings:
    claim: str = ""
    needs: str | list[str] = field(default_factory=list)
    protocol: str = "json"
    timeout: float | str = DEFAULT_TIMEOUT
    env: dict[str, str | int] = field(default_factory=dict)
    setup: str | None = None
    collect: str | list[str] = field(default_factory=list)
    report: str | None = None


def build(
    name: str,
    given: Settings,
    where: str,
    supplies: Supplies,
    command: list[str],
    folder: Source | None = None,
    script: tuple[str, bytes] | None = None,
    helpers: Mapping[str, bytes] | None = None,
) -> Verifier:
    """`script` is a file's name and its code."""
    if given.protocol not in protocols.NAMES:
        raise UsageError(
            f"{where}: unknown protocol {given.protocol!r}", suggestion(given.protocol, protocols.NAMES)
        )
    if (given.protocol == "junit") != bool(given.report):
        raise UsageError(
            f'{where}: protocol = "junit" and report go together',
            'Give both or neither. report names the file that the command writes, such as "out.xml".',
        )
    collect = [*inputs.listed(given.collect), *filter(None, [given.report])]
    if unfilled := placeholders.found_in(collect):
        raise UsageError(
            f"{where}: {min(unfilled)} is not filled in collect or report",
            "Have the command write or copy the file into its working directory, and name it there.",
        )
    env = environment(given.env, command, where)
    setup, setup_folder = supplies.setup(given.setup, where) if given.setup else (None, None)
    program = Program(
        timeout=inputs.parse_seconds(given.timeout, f"{where}: timeout"),
        needs=[str(need) for need in inputs.parse_conditions(given.needs, f"{where}: needs")],
        scratch=any(placeholders.SCRATCH in word for word in (*env.values(), *command)),
        env=env,
        command=command,
        script=script[0] if script else None,
        agents_python=not command,
        files={**(helpers or {}), **dict([script] if script else [])},
        folder=folder.blob if folder else None,
        setup=setup,
        collect=collect,
        report=given.report,
    )
    sent = tuple(filter(None, (folder, setup_folder)))
    return replace(Verifier.make(name, given.claim, given.protocol, program), sources=sent)
