import pytest

from verifleet.lab import archive
from verifleet.lab.watch import Watch


@pytest.mark.parametrize(
    ("mirror", "security"),
    [
        ("file:/srv/debian", "file:/srv/debian-security"),
        ("file:/srv/debian/", "file:/srv/debian-security"),
        ("mirror+file:/etc/apt/mirrors/debian.list", "mirror+file:/etc/apt/mirrors/debian-security.list"),
    ],
)
def test_security_updates_come_from_beside_the_mirror(monkeypatch, mirror, security):
    monkeypatch.setenv("VERIFLEET_LAB_MIRROR", mirror)
    line = archive.source("bookworm-security", "amd64", Watch())
    assert line.split()[-3:] == [security, "bookworm-security", "main"]
