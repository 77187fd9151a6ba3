"""Source for a user's verifier that is built on the kit."""

import textwrap


def kit_verifier(body, top="", **declared):
    arguments = {"claim": "it holds", "control": "break it", "scratch": False, **declared}
    return (
        f"import os\nfrom verifleet_agent.kit import *\n{top}\n"
        f"@verifier({', '.join(f'{key}={value!r}' for key, value in arguments.items())})\n"
        f"def verify(trial):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    )


SOUND = kit_verifier("trial.expect_equal('answer', 41 if trial.control else 42, 42, 'things')")
