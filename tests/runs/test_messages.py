"""The agent's records as msgspec reads and writes them."""

import json

import msgspec
import pytest

from verifleet_agent.contract import messages
from verifleet_agent.contract.messages import Batch, Blob, Ending, Job, Outcome, Program, Setup


def test_what_an_earlier_release_left_out_gets_its_default():
    stored = b'{"attempt": 1, "probe": 2, "ending": "exited"}'
    assert msgspec.json.decode(stored, type=Outcome) == Outcome(1, 2, Ending.EXITED)
    assert msgspec.json.decode(b'{"timeout": 5}', type=Program) == Program(5)


def test_a_value_of_the_wrong_type_is_refused():
    with pytest.raises(msgspec.ValidationError, match=r"notes\[0\]"):
        msgspec.json.decode(b'{"attempt": 1, "probe": 2, "ending": "exited", "notes": [3]}', type=Outcome)


def test_a_batch_arrives_as_it_was_sent():
    program = Program(5, files={"a.sh": b"\0"}, setup=Setup("s", ["up"], [], 1, folder=Blob("ab", 2)))
    batch = Batch("b", 1, [Job(1, program)])
    assert messages.read_batch(json.loads(msgspec.json.encode(batch))) == batch
