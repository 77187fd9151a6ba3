"""download.py SUITE PACKAGE FILE: a package from Debian's signed archive, as the lab fetches its kernels."""

import shutil
import sys

from verifleet.errors import VerifleetError
from verifleet.lab import archive
from verifleet.lab.watch import Watch

name, package, file = sys.argv[1:]
try:
    with archive.suite(name, "amd64", Watch()) as suite:
        (fetched,) = suite.download([package])
        shutil.move(fetched, file)
except VerifleetError as error:
    sys.exit(str(error))
