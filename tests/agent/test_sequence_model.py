import pytest

from verifleet_agent.kit.sequences.model import Model, Node


@pytest.fixture
def model():
    model = Model({"cpu", "pids"})
    model.nodes.update({"a": Node(), "a/a": Node(), "b": Node()})
    model.places.update({"p": "a/a", "q": "b", "outside": None})
    model.wrote(".", "cgroup.subtree_control", "+pids +cpu")
    return model


def test_counts_add_up_and_freezing_goes_down(model):
    model.wrote("a", "cgroup.freeze", "1")

    assert [model.states(path) for path in (".", "a", "a/a")] == [
        {"cgroup.events": "populated 1 frozen 0", "pids.current": "2"},
        {"cgroup.events": "populated 1 frozen 1", "pids.current": "1"},
        {"cgroup.events": "populated 1 frozen 1"},
    ]


def test_a_kill_takes_the_subtree_alone(model):
    model.wrote("a", "cgroup.kill", "1")

    assert (list(model.places), model.answer_to_rmdir("a"), model.answer_to_rmdir("a/a")) == (
        ["q", "outside"],
        "EBUSY",
        "ok",
    )


@pytest.mark.parametrize(
    ("file", "value", "mkdir", "fork"),
    [
        ("cgroup.max.depth", "2", "EAGAIN", "ok"),
        ("cgroup.max.depth", "3", "ok", "ok"),
        ("cgroup.max.descendants", "3", "EAGAIN", "ok"),
        ("pids.max", "2", "ok", "EAGAIN"),
        ("pids.max", "3", "ok", "ok"),
        ("pids.max", str(1 << 22), "ok", None),
    ],
)
def test_a_limit_binds_from_an_ancestor_and_an_undocumented_one_predicts_nothing(
    model, file, value, mkdir, fork
):
    model.wrote(".", file, value)

    assert (model.answer_to_mkdir("a/a/a"), model.answer_to_fork("p")) == (mkdir, fork)


def test_a_setting_lasts_until_its_controller_is_withdrawn(model):
    model.wrote("a", "cpu.weight", "37")
    before = model.content("a", "cpu.weight"), model.content("a", "cpu.weight.nice")
    model.wrote(".", "cgroup.subtree_control", "-cpu")

    assert (before, model.content("a", "cpu.weight")) == (("37", None), "100")
