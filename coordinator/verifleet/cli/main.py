"""The `verifleet` program. Exit status 1 means a FAIL, so no trouble of its own may end it that way."""

import atexit
import gc
import os
import sys
import threading
from contextlib import suppress

from verifleet.cli import streams
from verifleet.errors import VerifleetError, unforeseen

_TROUBLE, _INTERRUPTED = 2, 130
_GIT_STOPS = 128  # `git bisect run` would take 2 for a bad commit


def main() -> None:
    # Imports and results make many objects and little garbage.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    threading.excepthook = lambda crash: _report(crash.exc_value or crash.exc_type())
    try:
        streams.guard()
        try:
            status = _run()
        finally:
            sys.stdout.flush()
    except SystemExit:  # shell completion has answered
        raise
    except KeyboardInterrupt:
        sys.unraisablehook = lambda _: None  # another Ctrl-C may cut the clean-up short, with no traceback
        exec("")  # Python remembers a Ctrl-C inside its last `exec` of text, and would end by the signal
        status = _INTERRUPTED
        _report(VerifleetError("interrupted"))
    except BaseException as error:
        status = _GIT_STOPS if any(word.startswith("--exit-for") for word in sys.argv) else _TROUBLE
        _report(error)
    sys.exit(status)


def _run() -> int:
    import click  # here, because even an import can run out of memory or descriptors

    from verifleet.cli.group import cli

    try:
        return int(cli.main(prog_name="verifleet", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return _TROUBLE
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "verifleet"
        raise VerifleetError(f"{error.format_message()} See `{command} --help`.") from None
    except click.Abort:
        raise KeyboardInterrupt from None


def _report(error: BaseException) -> None:
    with suppress(Exception, KeyboardInterrupt):
        if os.environ.get("VERIFLEET_TRACEBACK"):
            sys.__excepthook__(type(error), error, error.__traceback__)
        streams.say(str(error if isinstance(error, VerifleetError) else unforeseen(error)))
