"""An installed tree of the kernel's selftests. Each is started as `run_kselftest.sh` starts it."""

import os
import re
from functools import partial
from pathlib import Path

from verifleet.catalogue.suites.tree import Test, Tests, entries
from verifleet.errors import UsageError

_LIST = "kselftest-list.txt"
_DEFAULT_SECONDS = 45
_UNLIMITED_SECONDS = 86400

# Without stdbuf, a test that hangs or forks would lose or repeat the results in its buffer.
_SCRIPT = """\
cd "$1/$2" && [ -f "$3" ] || { echo "$2:$3 is listed, and is missing from the tree" >&2; exit 127; }
eval "arguments=\\$$4"
if [ -x "$3" ]; then set -- "./$3"
elif [ -x ksft_runner.sh ]; then set -- ./ksft_runner.sh "./$3"
else set -- $(sed -n '1s/^#!//p' "$3") "./$3"; fi
[ -x /usr/bin/stdbuf ] && set -- /usr/bin/stdbuf -oL "$@"
exec "$@" $arguments
"""


def tests(tree: Path, where: str) -> Tests:
    if not os.path.isfile(tree / _LIST):
        raise UsageError(
            f"{where}: {tree} has no {_LIST}",
            "Name the folder that `make -C tools/testing/selftests install` makes.",
        )
    found: dict[str, tuple[str, str]] = {}
    for number, line in entries(tree / _LIST):
        collection, _, test = map(str.strip, line.partition(":"))
        if not (collection and test):
            raise UsageError(f"{tree / _LIST}, line {number}: {line!r} is no test", "Write COLLECTION:TEST.")
        name = f"{collection}.{test}".replace("/", ".")
        if found.setdefault(name, (collection, test)) != (collection, test):
            raise UsageError(f"{tree / _LIST}, line {number}: two tests are named {name}", "Rename one.")
    return {name: partial(_describe, tree, *listed) for name, listed in found.items()}


def _describe(tree: Path, collection: str, test: str) -> Test:
    variable = "KSELFTEST_" + re.sub(r"\W", "_", test, flags=re.ASCII).upper() + "_ARGS"
    claim = f"The kernel's selftest {collection}:{test} passes."
    return Test(claim, "kselftest", _SCRIPT, [collection, test, variable], _seconds(tree / collection))


def _seconds(folder: Path) -> float:
    path = folder / "settings"
    seconds = _DEFAULT_SECONDS
    for number, line in entries(path) if os.path.isfile(path) else ():
        if setting := re.fullmatch(r"timeout\s*=\s*([^#]*?)\s*(?:#.*)?", line):
            if not re.fullmatch("[0-9]{1,9}", setting[1]):
                raise UsageError(f"{path}, line {number}: the timeout is no number", "Give whole seconds.")
            seconds = int(setting[1])
    return min(seconds or _UNLIMITED_SECONDS, _UNLIMITED_SECONDS)
