import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.project import PASSES
from verifleet import config
from verifleet.errors import UsageError
from verifleet.hosts import selection
from verifleet.hosts.host import Address

EXAMPLE = Path(__file__).parents[2] / "ansible/inventory.example.yml"
INI = """
[racks]
rack-7 ansible_host=10.0.0.7 ansible_port=2222 ansible_user=ci ansible_become=yes
rack-8 verifleet_scratch=no verifleet_via="podman exec -i app"
[lanes:children]
racks
[misc]
here ansible_connection=local
"""


def hosts(folder, inventory, more=""):
    (folder / "hosts.ini").write_text(inventory)
    (folder / "verifleet.toml").write_text(f'ansible_inventory = "hosts.ini"\n{more}')
    return dict(config.load(folder / "verifleet.toml").hosts)


def test_groups_become_tags_and_a_table_overrides_variables(tmp_path):
    found = hosts(tmp_path, INI, '[hosts.here]\nscratch = false\n[hosts.extra]\ntransport = "local"')
    assert {name: host.tags for name, host in found.items()} == {
        "rack-7": ("lanes", "racks"),
        "rack-8": ("lanes", "racks"),
        "here": ("misc",),
        "extra": (),
    }
    assert found["rack-7"].address == Address("10.0.0.7", "ci", 2222)
    assert found["rack-7"].via == ("sudo", "-n", "-H", "-u", "root")
    assert (found["rack-8"].via, found["rack-8"].settings.scratch) == (("podman", "exec", "-i", "app"), False)
    assert (found["here"].transport, found["here"].settings.scratch) == ("local", False)


def test_the_playbooks_example_inventory_is_also_a_fleet(tmp_path):
    (tmp_path / "verifleet.toml").write_text(f'ansible_inventory = "{EXAMPLE}"')
    found = config.load(tmp_path / "verifleet.toml").hosts
    assert found["edge-1"].transport == "celery"
    assert found["rack-7"].address == Address("rack-7.example.org", "verifleet")


def test_we_dial_what_ansible_dials(tmp_path):
    variables = (
        "ansible_host=127.0.0.2 ansible_ssh_host=127.0.0.3 ansible_port=2 ansible_ssh_port=3 "
        "ansible_user=two ansible_ssh_user=three "
        "ansible_private_key_file=/two ansible_ssh_private_key_file=/three "
        """ansible_ssh_extra_args=-4 ansible_ssh_common_args='-o ProxyCommand="nc %h %p"'"""
    )
    ours = hosts(tmp_path, f"a {variables}")["a"]
    recorder = tmp_path / "ssh"
    recorder.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" > {tmp_path}/words\n")
    recorder.chmod(0o755)
    subprocess.run(
        [
            sys.executable,
            "-m",
            "ansible",
            "adhoc",
            "-i",
            tmp_path / "hosts.ini",
            "a",
            "-m",
            "raw",
            "-a",
            "true",
        ],
        env=os.environ | {"ANSIBLE_SSH_EXECUTABLE": str(recorder), "ANSIBLE_HOME": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=True,
    )
    theirs = (tmp_path / "words").read_text().splitlines()
    name, user, port = ours.address.name, ours.address.user, ours.address.port
    assert {name, f'User="{user}"', f"Port={port}", f'IdentityFile="{ours.identity_file}"'} <= set(theirs)
    assert len(ours.ssh_args) == 3 and shlex.join(ours.ssh_args) in shlex.join(theirs)


@pytest.mark.parametrize(
    ("variables", "via"),
    [
        ("ansible_become_user=a ansible_sudo_user=b", "sudo -n -H -u b"),
        ("ansible_become_exe=/opt/sudo ansible_become_flags='-S -E'", "/opt/sudo -E -n -H -u root"),
        ("ansible_become_method=community.general.doas", "doas -n -u root"),
        ("ansible_become_method=ksu verifleet_via=mine", "mine"),
    ],
)
def test_the_way_to_become_root_is_ansibles(tmp_path, variables, via):
    assert hosts(tmp_path, f"a ansible_become=true {variables}")["a"].via == tuple(via.split())


def test_a_command_arrives_whole_through_su(tmp_path):
    via = hosts(tmp_path, "a ansible_become=true ansible_become_method=su")["a"].via
    said = subprocess.run(
        [*via, "printf", "%s|", "-c", "a b", "$c"], input="", capture_output=True, text=True
    )
    assert said.stdout == "-c|a b|$c|" if os.geteuid() == 0 else said.stderr.startswith("Password:")


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ("verifleet_scrach=no", "Did you mean verifleet_scratch?"),
        ("VERIFLEET_SCRATCH=no", "Did you mean verifleet_scratch?"),
        ("verifleet_scratch=perhaps", "neither true nor false"),
        ("verifleet_state_dir=here", "relative path"),
        ("ansible_connection=winrm", "no transport like winrm"),
        ('ansible_host="{{ later }}"', "is a template"),
        ('ansible_ssh_common_args="-J {{ gate }}"', "is a template"),
        ("ansible_become=yes ansible_become_method=runas", "by runas"),
    ],
)
def test_a_host_that_cannot_be_used_is_refused_only_when_it_is_chosen(tmp_path, variables, message):
    found = hosts(tmp_path, f"[odd]\na {variables}\n[fine]\nb")
    assert [target.host.name for target in selection.select(found, ["@fine"])] == ["b"]
    for on in ([], ["a"], ["@odd"], ["root"]):
        with pytest.raises(UsageError, match=re.escape(message)):
            selection.select(found, on)


def test_a_table_spares_the_variables_that_it_overrides(tmp_path):
    found = hosts(
        tmp_path, 'a ansible_ssh_common_args="-J {{ gate }}"', '[hosts.a]\nssh_args = ["-J", "gate"]'
    )
    assert (found["a"].unusable, found["a"].ssh_args) == (None, ("-J", "gate"))


def test_a_tag_chooses_every_host_that_was_given_it(tmp_path):
    inventory = 'a verifleet_tags=arm,gate\nb verifleet_tags="{{ later }}"\nw ansible_connection=winrm'
    found = hosts(tmp_path, inventory, '[hosts.b]\ntags = "gate"\n[hosts.w]\ntags = ["gate"]')
    assert [target.host.name for target in selection.select(found, ["@gate, [ab]"])] == ["a", "b"]
    with pytest.raises(UsageError, match="no transport like winrm"):
        selection.select(found, ["@gate"])


def test_a_sign_off_that_needs_an_unusable_host_is_not_accepted(project):
    project.write(
        "hosts.ini",
        "here ansible_connection=local verifleet_scratch=no\nw ansible_connection=winrm",
    )
    project.configure(
        {}, ansible_inventory="hosts.ini", verifiers={"a": {"path": project.script("a.sh", PASSES)}}
    )
    assert project("run", "a", "--on", "here", "--subject", "1").status == 0
    project.write("p.toml", '[[require]]\nverifiers = ["a"]\non_each = ["here", "w"]')
    assert project("signoff", "p.toml", "--subject", "1").status == 3


@pytest.mark.parametrize(
    ("inventory", "message"),
    [
        ('a ansible_connection=winrm verifleet_tags="{{ later }}"', "is a template"),
        ("a verifleet_tag=x", "Did you mean verifleet_tags?"),
        ("[broken\na ansible_password=hunter2", "Ansible cannot list"),
    ],
)
def test_an_inventory_that_does_not_show_who_is_chosen_is_refused(tmp_path, inventory, message):
    with pytest.raises(UsageError) as refusal:
        hosts(tmp_path, inventory)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)
