import os
import subprocess
import sys

from verifleet_agent import boot

RECEIVE_WITHOUT_ROOM = """
import resource, runpy, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
runpy.run_path(sys.argv[1])["load"]("digest", sys.argv[2])
"""


def test_an_agent_that_does_not_fit_leaves_nothing_behind(tmp_path):
    bundle = boot.pack({"a.py": bytes(1000)}, {})
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", RECEIVE_WITHOUT_ROOM, boot.__file__, tmp_path],
        input=b"%d\n%s" % (len(bundle), bundle),
        capture_output=True,
    )
    assert b"File too large" in done.stderr
    assert os.listdir(tmp_path) == []
