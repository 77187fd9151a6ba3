"""Building a commit of the user's repository, in folders of the lab's own."""

import os
import re
from pathlib import Path

from verifleet.lab import cache, locks, programs, slots, storage
from verifleet.lab.architectures import ARCHITECTURES
from verifleet.lab.kernels import unpacking
from verifleet.lab.spec import KernelSpec, repository_and_revision
from verifleet.lab.watch import LabError, Watch
from verifleet_agent.facts.kconfig import parse_config

BASE_CONFIG = Path(__file__).with_name("base.config")
_FLAVOURS = {"rt": ["CONFIG_PREEMPT_RT=y"], "16k": ["CONFIG_ARM64_16K_PAGES=y"]}
_MEMORY_PER_JOB = 512
# The user's settings that would change what is checked out, or write into their repository.
_PLAIN_GIT = (
    *("core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false", "core.autocrlf=false"),
    *("core.hooksPath=/dev/null", "submodule.recurse=false", "checkout.workers=0"),
)
# In order of how much they say.
_ERRORS = (r"\berror:|\bError:|undefined reference|ERROR:|not found|syntax error", r"\*\*\*")


def commit(kernel: KernelSpec, watch: Watch) -> str:
    repository, revision = repository_and_revision(kernel.source)
    asked = ["git", "-C", str(repository), "rev-parse", "--verify", "--quiet", "--end-of-options"]
    done = programs.attempt([*asked, f"{revision}^{{commit}}"], watch, env=programs.outside_git())
    if done.returncode:
        why = f" ({done.stderr.strip().splitlines()[0]})" if done.stderr.strip() else ""
        raise LabError(f"{repository} has no commit {revision!r}{why}", "Fetch it, or name another.")
    return done.stdout.strip()


def fingerprint(kernel: KernelSpec) -> list[str]:
    """Of a kernel whose revision is a commit's id."""
    return [repository_and_revision(kernel.source)[1], BASE_CONFIG.read_text(), *_additions(kernel)]


def workplace(kernel: KernelSpec) -> Path:
    """One checkout serves all of a repository's commits, so that make rebuilds only what differs."""
    return storage.folder("builds") / cache.key(str(repository_and_revision(kernel.source)[0]))


def build(kernel: KernelSpec, watch: Watch, tree: Path) -> None:
    arch, home, revision = ARCHITECTURES[kernel.arch], workplace(kernel), commit(kernel, watch)
    cross = "" if kernel.arch == "amd64" else f"{arch.uname}-linux-gnu-"
    programs.require(["make", f"{cross}gcc", "ccache", "flex", "bison", "bc"])
    output = home / cache.key(kernel.arch, _additions(kernel))
    log = home / f"{revision[:12]}-{output.name[:6]}.log"
    name = f"Linux at {revision[:12]}"

    def make(*words: str) -> None:
        variables = [f"O={output}", f"ARCH={arch.make_arch}", f"CROSS_COMPILE={cross}"]
        argv = ["make", "-C", str(home / "source"), *variables, f"LOCALVERSION=-g{revision[:12]}", *words]
        if programs.attempt(argv, watch, env=_environment(), output=log, errors_too=True).returncode:
            raise LabError(f"{name} does not build: {_first_error(log)}", f"The whole log is {log}.")

    if re.search(r"[\s:]", str(home)):
        raise LabError(
            f"The kernel's Makefile takes no space or colon in a path, as in {storage.root()}",
            "Point VERIFLEET_LAB_CACHE at another folder.",
        )
    jobs = slots.cores()
    with (
        locks.locked(f"builds-{home.name}", watch, waiting="waiting for another build of this repository"),
        slots.slot(watch, slots.Weight(jobs, jobs * _MEMORY_PER_JOB)),
    ):
        storage.require_space(1000 if output.exists() else 3500)
        watch.say(f"building {name}; its log is {log}")
        output.mkdir(parents=True, exist_ok=True)
        log.unlink(missing_ok=True)
        _check_out(kernel, revision, home, watch)
        make(f"KCONFIG_ALLCONFIG={BASE_CONFIG}", "allnoconfig")
        if additions := _additions(kernel):  # apart, so that what they uncover gets its default
            with (output / ".config").open("a") as config:
                config.writelines(f"{line}\n" for line in additions)
            make("olddefconfig")
        chosen = parse_config((output / ".config").read_text())
        _require_effect(additions, chosen, name)
        targets = [arch.image_name, *(["modules"] if "MODULES" in chosen else [])]
        make(f"-j{jobs}", f"CC=ccache {cross}gcc", *targets)
        unpacking.unpack(output, tree, watch)
        log.unlink()


def _additions(kernel: KernelSpec) -> list[str]:
    return [*_FLAVOURS.get(kernel.flavour, []), *kernel.kconfig]


def _check_out(kernel: KernelSpec, revision: str, home: Path, watch: Watch) -> None:
    """With an index of our own, so the user's index, work tree and list of work trees stay as they are."""
    repository = repository_and_revision(kernel.source)[0]
    (home / "source").mkdir(exist_ok=True)
    (home / "index.lock").unlink(missing_ok=True)  # of a command that was killed
    git = ["git", "-C", str(repository), *(word for pair in _PLAIN_GIT for word in ("-c", pair))]
    ours = {"GIT_INDEX_FILE": str(home / "index"), "GIT_WORK_TREE": str(home / "source")}
    programs.run([*git, "read-tree", "--reset", "-u", revision], watch, env=programs.outside_git() | ours)
    if not (home / "source/Kconfig").exists():
        raise LabError(f"{repository} is no tree of Linux at {revision[:12]}", "Name a clone of the kernel.")


def _environment() -> dict[str, str]:
    """None of the user's KCFLAGS, LLVM or MAKEFLAGS: an entry's name must say all that went into it."""
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "CCACHE_DIR": str(storage.folder("ccache")),
        "CCACHE_DEPEND": "1",  # or each miss would run the preprocessor twice
        "CCACHE_SLOPPINESS": "time_macros",  # the kernel forbids them, so no header need be searched for one
        "GIT_CEILING_DIRECTORIES": str(storage.root()),
        # The same commit then gives the same bytes.
        "KBUILD_BUILD_TIMESTAMP": "Thu Jan  1 00:00:00 UTC 1970",
        "KBUILD_BUILD_VERSION": "1",
        "KBUILD_BUILD_USER": "verifleet",
        "KBUILD_BUILD_HOST": "lab",
    }


def _require_effect(additions: list[str], chosen: dict[str, str], name: str) -> None:
    """Kconfig drops without a word an option that does not exist, or whose dependencies are off."""
    wanted = parse_config("\n".join(additions))
    named = dict.fromkeys(re.findall(r"^(?:# )?CONFIG_(\w+)", "\n".join(additions), re.MULTILINE))
    if ignored := [option for option in named if chosen.get(option) != wanted.get(option)]:
        listing = ", ".join(f"CONFIG_{option}={wanted.get(option, 'n')}" for option in ignored)
        raise LabError(
            f"{name} does not take {listing}",
            "Check the spelling, and add to kconfig what each depends on (CONFIG_MODULES=y, for a module).",
        )


def _first_error(log: Path) -> str:
    lines = storage.recall(log).splitlines() or ["make said nothing"]
    errors = (line for pattern in _ERRORS for line in lines if re.search(pattern, line))
    return next(errors, lines[-1]).replace(f"{log.parent}/source/", "").strip()[:400]
