"""What coordinator and agent say to each other: one JSON object a line, `{KIND: BODY}`.

coordinator                          agent
{"probe": ProbeRequest}          ->
                                 <-  {"hello": Hello}
{"run": Batch}                   ->
                                 <-  {"result": Outcome} for each job, then {"done": BATCH}
                                 <-  {"want": Want} for each piece of a blob that the host lacks
{"piece": Piece}, then its bytes ->
{"withdraw": Batch}              ->  (as "run", but a job that has not started never will)
{"cancel": BATCH}                ->  (at any time)
{"confirm": BATCH}               ->  (once every result is committed)
                                 <-  {"beat": true} when there is nothing to say, {"fault": TEXT} at worst

A batch may be sent again, whole or in part, to any agent with the same journal: no job starts twice.
"""

from __future__ import annotations

import binascii
import json
from enum import Enum
from typing import Any

from verifleet_agent.contract.definitions import Definitions
from verifleet_agent.contract.facts import Value
from verifleet_agent.contract.records import dataclass, field, replace
from verifleet_agent.contract.verdicts import Obstacle

# Starts each line from the agent, which sets it apart from whatever a login shell prints.
MARK = b"\x1e"
BEAT_SECONDS = 1.0
MAX_OUTPUT_BYTES = 1 << 20  # of one stream, besides the lines that hold results
MAX_RESULT_BYTES = 32 << 20
MAX_CASES = 200_000
MAX_PIECE_BYTES = 512 << 10
KEEP_BLOB_SECONDS = 7 * 86400  # since its last use, at either end
# The one key of a JSON line with which a verifier reports a failure as soon as it sees it.
FAILURE = "verifleet.failure"
TIMEOUT_FACTOR = "VERIFLEET_TIMEOUT_FACTOR"
# Whoever starts an agent keeps these variables from it.
SECRETS = ("VERIFLEET_BROKER", "VERIFLEET_DB", "VERIFLEET_TOKEN", "VERIFLEET_WEBHOOK")


@dataclass(frozen=True)
class Settings:
    """What the configuration allows on one host."""

    scratch: bool = True
    cgroup_parent: str | None = None
    disposable: bool = False
    io_device: str | None = None


@dataclass(frozen=True)
class ProbeRequest:
    settings: Settings
    asked: list[str]  # facts that are probed only on request
    definitions: Definitions = field(default_factory=Definitions)
    timeout_factor: float = 1


@dataclass(frozen=True)
class Hello:
    journal: str
    facts: dict[str, Value]
    place: str  # whose journal it is, and where; a new journal in the same place means that the old is gone


@dataclass(frozen=True)
class Blob:
    """A file, or a folder in the format of `archive`. It travels apart from the jobs, and only once."""

    sha256: str
    size: int


@dataclass(frozen=True)
class Artifact:
    """A file or a folder of the build under test."""

    name: str
    sha256: str
    size: int
    file_name: str = ""  # what its copy on a host is called
    mode: int | None = None  # a file's; None for a folder
    named: bool = False  # by the user, and not after its file

    @property
    def blob(self) -> Blob:
        return Blob(self.sha256, self.size)


@dataclass(frozen=True)
class Want:
    sha256: str
    offset: int
    length: int


@dataclass(frozen=True)
class Piece:
    sha256: str
    offset: int
    length: int
    problem: str = ""  # why the coordinator cannot send it


@dataclass(frozen=True)
class Setup:
    """Commands that run once on a host, around the verifiers that name them."""

    name: str
    up: list[str]
    down: list[str]
    timeout: float
    env: dict[str, str] = field(default_factory=dict)
    folder: Blob | None = None


@dataclass(frozen=True)
class Program:
    """How to run one verifier. It has `module`, or `script` among its `files`, or only `command`."""

    timeout: float
    needs: list[str] = field(default_factory=list)
    scratch: bool = False
    env: dict[str, str] = field(default_factory=dict)
    module: str | None = None  # a built-in verifier
    command: list[str] = field(default_factory=list)  # for a script, its interpreter
    script: str | None = None
    agents_python: bool = False  # the script's interpreter is the one that runs the agent
    files: dict[str, bytes] = field(default_factory=dict)
    # Only a verifier built on the kit has these, and it runs in a fork of the agent.
    control: str = ""  # what its negative control changes
    source: str = ""  # the document or code behind its claim
    folder: Blob | None = None  # `command` runs in a copy of it
    setup: Setup | None = None
    collect: list[str] = field(default_factory=list)  # globs of files to keep with the attempt
    report: str | None = None  # a glob of the JUnit files that it writes

    @property
    def blobs(self) -> list[Blob]:
        return [blob for blob in (self.folder, self.setup and self.setup.folder) if blob]

    def for_host(self, timeout_factor: float) -> Program:
        if timeout_factor == 1:
            return self
        return replace(
            self,
            timeout=self.timeout * timeout_factor,
            env={**self.env, TIMEOUT_FACTOR: f"{timeout_factor:g}"},
            setup=self.setup and replace(self.setup, timeout=self.setup.timeout * timeout_factor),
        )

    @property
    def uses_kit(self) -> bool:
        return bool(self.control)


@dataclass(frozen=True)
class Job:
    attempt: int
    program: Program
    control: bool = False  # run the verifier's negative control instead
    keeps_setup: bool = False  # the next job has the same set-up


@dataclass(frozen=True)
class Batch:
    id: str
    probe: int  # comes back in each outcome, to tie it to the facts under which it ran
    jobs: list[Job]
    subject: str | None = None
    artifacts: list[Artifact] = field(default_factory=list)
    continues: bool = False  # more of its jobs are about to follow, so working copies can stay


class Ending(str, Enum):
    EXITED = "exited"
    BLOCKED = "blocked"
    TIMED_OUT = "timed-out"
    INTERRUPTED = "interrupted"
    NOT_LAUNCHED = "not-launched"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class KernelReport:
    """The kernel's health around one job. None stands for what could not be read."""

    taint_before: int | None
    taint_after: int | None
    complaints: list[str] | None  # the first line of each new report in its log


@dataclass(frozen=True)
class Collected:
    name: str
    size: int  # on the host; `content` is its end if it was too large
    content: bytes

    @property
    def is_cut(self) -> bool:
        return len(self.content) < self.size


@dataclass(frozen=True)
class Report:
    """What a job wrote in JUnit's form."""

    cases: list[tuple[str, str, str]]  # the name; failure, error, skipped or nothing; the message
    problem: str = ""  # why it cannot be taken as the whole


@dataclass(frozen=True)
class Outcome:
    """What became of a job. Only the coordinator turns it into a verdict."""

    attempt: int
    probe: int
    ending: Ending
    status: int | None = None  # the exit code, or minus the signal
    stdout: bytes = b""
    stderr: bytes = b""
    stdout_dropped: int = 0
    seconds: float | None = None
    obstacle: Obstacle | None = None
    detail: str = ""
    notes: list[str] = field(default_factory=list)
    kernel: KernelReport | None = None
    unjudged: bytes = b""  # what it printed after it was told to end, or what its failed set-up printed
    artifacts: dict[str, str] = field(default_factory=dict)  # by name, the digests that the agent checked
    files: list[Collected] = field(default_factory=list)
    lost_results: bool | None = None  # among what was dropped; None from an agent that did not sift
    report: Report | None = None


def encode(kind: str, body: object) -> bytes:
    return _ENCODER.encode({kind: body}).encode() + b"\n"


def read_probe_request(body: dict[str, Any]) -> ProbeRequest:
    settings, definitions = Settings(**body["settings"]), Definitions(**body["definitions"])
    return ProbeRequest(**{**body, "settings": settings, "definitions": definitions})


def read_batch(body: dict[str, Any]) -> Batch:
    def read_job(job: dict[str, Any]) -> Job:
        files = {name: binascii.a2b_base64(data) for name, data in job["program"].get("files", {}).items()}
        return Job(**{**job, "program": read_program({**job["program"], "files": files})})

    artifacts = [Artifact(**artifact) for artifact in body.get("artifacts", ())]
    return Batch(**{**body, "jobs": list(map(read_job, body["jobs"])), "artifacts": artifacts})


def read_program(body: dict[str, Any]) -> Program:
    def with_folder(table: dict[str, Any]) -> dict[str, Any]:
        return {**table, "folder": Blob(**table["folder"]) if table.get("folder") else None}

    setup = Setup(**with_folder(body["setup"])) if body.get("setup") else None
    return Program(**{**with_folder(body), "setup": setup})


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return binascii.b2a_base64(value, newline=False).decode()
    return vars(value)


_ENCODER = json.JSONEncoder(default=_plain, separators=(",", ":"))
