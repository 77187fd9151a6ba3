"""A git: kernel beside plain make. Exits 1 if a ratio is over its target.

    python benchmarks/kernel_build.py REPOSITORY [--kconfig CONFIG_NAME=VALUE]... [--keep DIR]

It clones the repository and uses a lab cache of its own, so ccache starts empty. Plain make gets the same
configuration, targets and number of jobs, and a tree that is checked out already.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from verifleet import config
from verifleet.lab import boot, image, saved, slots, storage
from verifleet.lab.kernels import resolving
from verifleet.lab.spec import GuestSpec
from verifleet.lab.watch import Watch

COLD_TARGET, CHANGE_TARGET = 1.2, 2.0
CHANGED, CHANGES = "mm/memcontrol.c", 3
VERIFIER = "memory.max-kills"


def seconds(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def run(*argv: str | Path) -> None:
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)


def own_cache(folder: Path) -> None:
    """With the root image and the trial of KVM, which are no part of a kernel's cost."""
    saved.gather(GuestSpec(), Watch())
    for path in (image.ensure("amd64", Watch()).path, storage.folder("kvm")):
        shutil.copytree(path, folder / path.relative_to(storage.root()))
    os.environ["VERIFLEET_LAB_CACHE"] = str(folder)


def cold_boot(spec: GuestSpec) -> None:
    with boot.cold(saved.gather(spec, Watch()), Watch()) as started:
        started.guest.run("true")


def compare(repository: Path, kconfig: list[str], folder: Path) -> bool:
    clone, output, settings = folder / "linux", folder / "plain", folder / "verifleet.toml"
    run("git", "clone", "--quiet", "--shared", repository, clone)
    own_cache(folder / "cache")
    settings.write_text(
        f'[hosts.k]\ntransport = "lab"\nkernel = "git:linux@HEAD"\nkconfig = {json.dumps(kconfig)}\n'
    )
    spec = config.load(settings).hosts["k"].guest
    assert spec

    def make() -> None:
        run("make", "-C", clone, f"O={output}", "olddefconfig")
        run("make", "-C", clone, f"O={output}", f"-j{slots.cores()}")

    ours = seconds(lambda: resolving.ensure(spec.kernel_spec, Watch()))
    output.mkdir()
    shutil.copyfile(resolving.ensure(spec.kernel_spec, Watch()).path / "config", output / ".config")
    plain = seconds(make)
    print(f"cold: {ours:.0f} s, plain make {plain:.0f} s: {ours / plain:.2f} times", flush=True)

    ratios = []
    for number in range(CHANGES):
        with (clone / CHANGED).open("a") as file:
            file.write(f"int changed_{number}_{os.getpid()};\n")
        author = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost")
        run("git", "-C", clone, *author, "commit", "--quiet", "--message", "Change one file", CHANGED)
        verdict = seconds(
            lambda: run(sys.executable, "-m", "verifleet", "--config", settings, "run", VERIFIER)
        )
        again = seconds(lambda: run("make", "-C", clone, f"O={output}", f"-j{slots.cores()}"))
        booted = seconds(lambda: cold_boot(spec))
        ratios.append(verdict / (again + booted))
        print(
            f"change to verdict: {verdict:.0f} s, plain make {again:.0f} s, cold boot {booted:.0f} s: "
            f"{ratios[-1]:.2f} times",
            flush=True,
        )
    return ours / plain <= COLD_TARGET and sorted(ratios)[CHANGES // 2] <= CHANGE_TARGET


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--kconfig", action="append", default=[], metavar="CONFIG_NAME=VALUE")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not compare(options.repository, options.kconfig, (options.keep or Path(folder)).absolute()))


if __name__ == "__main__":
    main()
