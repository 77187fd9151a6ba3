"""An earlier release, unpacked so that it can run beside this checkout."""

import compileall
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]


@contextmanager
def unpacked(commit: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def compile_as_installed(tree: Path) -> None:
    for package in ("agent", "coordinator", "migrations"):
        compileall.compile_dir(tree / package, quiet=1)


def importing_from(tree: Path) -> dict[str, str]:
    """An environment in which Python takes Verifleet from that tree."""
    packages = (str(tree / part) for part in ("", "agent", "coordinator", "migrations"))
    return os.environ | {"PYTHONPATH": os.pathsep.join(packages)}
