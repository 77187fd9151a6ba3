"""Each behaviour is asked of the real `dataclasses` too, so that the two cannot drift apart."""

from __future__ import annotations

import copy
import dataclasses
import pickle
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from verifleet_agent.contract import records
from verifleet_agent.contract.messages import Blob, Program


@pytest.fixture(params=[dataclasses, records], ids=["real", "ours"])
def made(request):
    module = request.param

    @module.dataclass(frozen=True)
    class Frozen:
        name: str
        size: int = 1
        tags: tuple = module.field(default_factory=tuple)

    @module.dataclass
    class Loose:
        name: str
        tags: list = module.field(default_factory=list)

    return SimpleNamespace(Frozen=Frozen, Loose=Loose, replace=module.replace)


def test_values_come_in_order_by_name_or_from_the_defaults(made):
    assert vars(made.Frozen("a")) == {"name": "a", "size": 1, "tags": ()}
    assert list(vars(made.Frozen(tags=("t",), name="a")).values()) == ["a", 1, ("t",)]
    assert repr(made.Frozen("a", 2)).endswith("Frozen(name='a', size=2, tags=())")


def test_no_two_records_share_what_a_factory_made(made):
    made.Loose("a").tags.append("t")
    assert made.Loose("b").tags == []
    assert not hasattr(made.Loose, "tags")


@pytest.mark.parametrize(
    ("in_order", "by_name"), [((), {}), (("a", 1, (), 4), {}), (("a",), {"name": "b"}), (("a",), {"x": 1})]
)
def test_a_missing_doubled_or_unknown_value_is_refused(made, in_order, by_name):
    with pytest.raises(TypeError):
        made.Frozen(*in_order, **by_name)


def test_records_are_equal_by_class_and_values(made):
    assert len({made.Frozen("a"), made.Frozen("a", 1), made.Frozen("a", 2)}) == 2
    assert made.Loose("a") == made.Loose("a") != made.Loose("b")
    assert made.Frozen("a") != ("a", 1, ())
    with pytest.raises(TypeError):
        hash(made.Loose("a"))


def test_only_a_frozen_record_refuses_a_change(made):
    frozen, loose = made.Frozen("a"), made.Loose("a")
    with pytest.raises(AttributeError):
        frozen.size = 2
    with pytest.raises(AttributeError):
        del frozen.size
    loose.name = "b"
    assert (frozen.size, loose.name) == (1, "b")


def test_replace_makes_a_changed_copy(made):
    first = made.Frozen("a", 2)
    assert (made.replace(first, name="b"), first.name) == (made.Frozen("b", 2), "a")
    with pytest.raises(TypeError):
        made.replace(first, colour="red")


def test_the_standard_library_takes_them_for_dataclasses(made):
    assert dataclasses.asdict(made.Loose("a", ["t"])) == {"name": "a", "tags": ["t"]}
    assert dataclasses.replace(made.Frozen("a"), size=3) == made.Frozen("a", 3)
    described = [(field.name, field.type, field.default) for field in dataclasses.fields(made.Frozen)]
    assert described[:2] == [("name", "str", dataclasses.MISSING), ("size", "int", 1)]
    assert dataclasses.fields(made.Loose)[1].default_factory is list


def test_a_frozen_record_can_be_copied_and_pickled():
    program = Program(1, folder=Blob("ab", 2))
    assert pickle.loads(pickle.dumps(program)) == copy.deepcopy(program) == program


def test_an_agent_starts_without_the_costly_modules():
    code = "import sys; sys.path[:0] = sys.argv[1:]; import verifleet_agent.session; print(*sys.modules)"
    top = Path(records.__file__).parents[2]
    loaded = subprocess.check_output([sys.executable, "-I", "-S", "-c", code, top], text=True).split()
    assert "verifleet_agent.jobs.runner" in loaded
    assert not {"dataclasses", "inspect", "subprocess", "shutil"} & {*loaded}
