import os

from verifleet.lab.watch import Aside, on_terminal


def test_a_run_names_only_the_long_steps(monkeypatch, capsys):
    monkeypatch.setattr(os, "isatty", lambda descriptor: True)
    for step in (Aside("restoring the guest"), "saving the guest"):
        on_terminal("k")(step)
    assert capsys.readouterr().err == "k: saving the guest\n"
