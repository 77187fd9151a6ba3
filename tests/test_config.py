"""Bad input gets one line with the cause and the next step, and exit 2."""

import codecs

import pytest

from tests.support.past import Past
from verifleet import config
from verifleet.errors import UsageError
from verifleet.hosts.host import Address
from verifleet.store import open_store

LOCAL = '[hosts.a]\ntransport = "local"\n'
SSH = '[hosts."café 1"]\ntransport = "ssh"\naddress = "ci@rack:2222"\nidentity_file = "keys/ci"\n'


def load(tmp_path, content):
    path = tmp_path / "verifleet.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return config.load(path)


@pytest.mark.parametrize(
    "saved",
    [
        SSH.encode(),
        codecs.BOM_UTF8 + SSH.encode(),
        SSH.replace("\n", "\r\n").encode(),
        SSH.replace("\n", "\r").encode(),
        SSH.encode("utf-16"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    host = load(tmp_path, saved).hosts["café 1"]
    assert (host.address, host.identity_file) == (Address("rack", "ci", 2222), tmp_path / "keys/ci")


@pytest.mark.parametrize("tags", ['["a", "b"]', '"a,b"', '"@a, @b,"', '["a, b"]', '["a ", "b"]'])
def test_every_tag_can_be_chosen_however_they_are_listed(tmp_path, tags):
    assert load(tmp_path, f"{LOCAL}tags = {tags}").hosts["a"].tags == ("a", "b")


@pytest.mark.parametrize("name", ["fix%2Flimits", "why?", "caf\udce9"])
def test_the_database_is_beside_the_file_whatever_the_folder_is_called(tmp_path, name):
    (tmp_path / name).mkdir()
    with open_store(load(tmp_path / name, LOCAL).database_url):
        assert (tmp_path / name / ".verifleet/verifleet.db").is_file()


def test_a_database_that_an_unquoted_path_once_put_elsewhere_stays_in_use(tmp_path):
    (tmp_path / "fix%2Flimits").mkdir()
    with open_store(f"sqlite:///{tmp_path}/fix%2Flimits/.verifleet/verifleet.db") as old:
        Past(old).series("FAIL")
    with open_store(load(tmp_path / "fix%2Flimits", LOCAL).database_url) as store:
        assert store.results.matrix().counts == {"FAIL": 1}


def test_only_lab_guests_are_disposable_unasked(tmp_path):
    hosts = load(tmp_path, LOCAL + '[hosts.b]\ntransport = "lab"\nkernel = "6.1"\n').hosts
    assert [host.settings.disposable for host in hosts.values()] == [False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[hosts.a", "not valid TOML.*Correct it"),
        ("[hosts.a]\ntransport = \u201clocal\u201d", "line 2.*straight quotes"),
        ("a = " + "[" * 5000, "nested too deeply|not valid TOML"),
        ("[host.a]", "unknown key 'host'. Did you mean 'hosts'"),
        ("hosts = 3", "hosts must be a table"),
        ("[hosts.a]", "transport is missing"),
        ('[hosts.a]\ntransport = "shh"', "Did you mean 'ssh'"),
        (LOCAL + "scrach = false", "Did you mean 'scratch'"),
        (LOCAL + 'scratch = "false"', "scratch is text in quotes. Make it true or false"),
        (LOCAL + 'via = "sudo -n"', "via is text in quotes. Make it a list"),
        (LOCAL + 'address = "x"', "address is only for ssh hosts"),
        (LOCAL + "connect_timeout = -1", "not a length of time"),
        (LOCAL + 'promises = ["swap>0"]', "unknown fact 'swap'"),
        (LOCAL + 'cgroup_parent = "ci"', "relative path"),
        ('[hosts.a]\ntransport = "ssh"\naddress = "-oProxyCommand=x"', "not an SSH address"),
        ('[hosts.a]\ntransport = "ssh"\naddress = "a:99999"', "not an SSH address"),
        ('[hosts.k6.12]\ntransport = "lab"', r'Quote the name, as in \[hosts."k6.12"\]'),
        ('[hosts.a.example.org]\ntransport = "ssh"', r'as in \[hosts."a.example.org"\]'),
        (LOCAL + 'broker = "b"', r"\[hosts.a\]: broker is for the whole file"),
        ('[nightly]\nverifier_paths = ["checks"]', r"\[nightly\]: verifier_paths is for the whole file"),
        ('[setups.s]\nup = ["true"]\nansible_inventory = "i"', "ansible_inventory is for the whole file"),
        (LOCAL + 'cgroup_parent = "/a\\u0000"', "NUL"),
        ('[hosts.a]\ntransport = "lab"\nkernel = 5.10', "the number 5.1"),
        ('[hosts."a\\u001b"]\ntransport = "local"', "cannot be the name of a host"),
        ("# caf\xe9\n".encode("latin-1"), "not UTF-8 at line 1"),
        (b"#" * (5 << 20), "larger than the limit"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_named_with_its_next_step(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        load(tmp_path, text)
