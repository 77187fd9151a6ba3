import copy
import io
import json
import subprocess
from pathlib import Path

import pytest
from rich.console import Console

from tests.support.evidence import History, waive
from verifleet.errors import UsageError
from verifleet.reports.page import Page
from verifleet.reports.signoff.document import decision_document
from verifleet.reports.signoff.terminal import print_decision
from verifleet.results.result import Reading
from verifleet.signoff import bundle, envelope, first_rules, signing
from verifleet.signoff.envelope import BadBundle

# Never write these again: they stand for the bundles that users have kept.
KEPT = Path(__file__).parent / "kept"
POLICY = 'max_age = "48h"\n[[require]]\nverifiers = ["peak"]\non_each = ["swap.bytes=0", "swap"]\n'


@pytest.fixture
def decision():
    readings = (Reading("big", 10**40), Reading("ratio", 0.1, "x"), Reading("пик\ud800", None))
    history = History().add("PASS", readings=readings).add("FAIL", "swap", reason="erased")
    return history.decide(POLICY + waive())


@pytest.fixture
def document(decision):
    return json.loads(bundle.write(decision))


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in ("release", "stranger"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    return folder


def allowed(keys, options=""):
    return f"release@example.org {options} {(keys / 'release.pub').read_text()}".encode()


def resealed(document, **outside):
    """As anyone can, who knows how the digest is made."""
    content = {key: value for key, value in document.items() if key not in ("digest", "signature")}
    return json.dumps({**json.loads(envelope.seal(content, None)), **outside}).encode()


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def changed(document, path, value):
    result = inner = copy.deepcopy(document)
    for key in path[:-1]:
        inner = inner[key]
    if value is ...:
        del inner[path[-1]]
    else:
        inner[path[-1]] = value
    return result


def test_a_bundle_of_the_first_version_is_still_opened_and_decided_alike():
    verified = bundle.verify((KEPT / "version-1.json").read_bytes(), (KEPT / "signers").read_bytes())
    assert (verified.decision.ruling, verified.envelope.signer.principal) == (
        "REJECTED",
        "release@example.org",
    )
    findings = verified.decision.findings
    assert [finding.standing for finding in findings] == [
        *("waived", "passed", "in-doubt", "failed"),
        *("waived", "waived", "passed", "missing", "waived"),
    ]
    assert {each.role for finding in findings for each in finding.evidence} == {
        *("rejects", "doubts", "waived", "proves", "too-old"),
        *("unknown-facts", "other-digest", "imported", "superseded", "unmeasured"),
    }
    assert [state for _, state in verified.decision.waivers] == ["used", "used", "expired", "unused"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_layout_is_not_content(decision, document, encoding):
    saved = json.dumps(document, indent=4, sort_keys=True).replace("\n", "\r\n").encode(encoding)
    assert bundle.verify(saved).decision == decision


def test_a_change_anywhere_is_noticed(document):
    for path in [*places(document), ("added",)]:
        with pytest.raises(BadBundle):
            bundle.verify(json.dumps(changed(document, path, "other")).encode())


@pytest.mark.parametrize(
    ("path", "value", "says"),
    [
        (("decision",), "REJECTED", "records REJECTED, but its evidence gives ACCEPTED"),
        (("attempts", 0, "verdict"), "BLOCKED", "gives NOT_PROVEN"),
        (("attempts", 0), ..., "gives NOT_PROVEN"),
        (("attempts", 0, "at"), "2020-01-01T00:00:00Z", "gives NOT_PROVEN"),
        (("probes", 0, "facts", "swap.bytes"), 1, "gives NOT_PROVEN"),
        (("policy",), POLICY, "gives REJECTED"),
        (("policy",), "", "requires nothing"),
        (("verifiers", "peak"), [], "has no verifier"),
        (("requirements", 1, "standing"), "passed", "do not follow"),
        (("attempts", 1, "id"), 1, "used twice"),
        (("attempts", 1, "probe"), 1, "facts of attempt 2 are missing"),
    ],
)
def test_a_fresh_digest_does_not_hide_a_decision_that_does_not_follow(document, path, value, says):
    with pytest.raises(BadBundle, match=says):
        bundle.verify(resealed(changed(document, path, value)))


@pytest.mark.parametrize(
    "value", [..., None, -(10**30), "", "\ud800\x1b", "0001-01-01T00:00:00+23:00", [[]], {}]
)
def test_any_malformed_content_behind_a_true_digest_gets_an_answer(document, value):
    refused = 0
    for path in places(document):
        try:
            decision = bundle.verify(resealed(changed(document, path, value))).decision
        except BadBundle:
            refused += 1
            continue
        out = io.StringIO()
        print_decision(Page(Console(file=out)), decision)
        assert "\x1b" not in out.getvalue()
        assert decision_document(decision)["decision"] == "ACCEPTED"
    assert refused > 20


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"null",
        b"[]",
        b'{"cells": []}',
        b"\xff\xfe\0",
        b"\x1f\x8b\x08\xff",
        b"[" * 200_000,
        b"9" * 9000,
        b'{"format": "verifleet-evidence"}',
        b'{"format": "verifleet-evidence", "x": NaN}',
        b'{"format": "verifleet-evidence", "x": 1e999}',
    ],
    ids=lambda data: repr(data[:50]),
)
def test_what_is_no_bundle_is_called_bad(data):
    with pytest.raises(BadBundle):
        bundle.verify(data)


def test_a_key_given_twice_is_refused_though_the_last_one_fits(decision):
    with pytest.raises(BadBundle, match="same key twice"):
        bundle.verify(bundle.write(decision).replace("{", '{"subject": "other",', 1).encode())


def test_an_older_build_meets_no_requirement_for_a_newer_one_but_did_in_the_first_version():
    older = {"kernel.release": "5.14.0-70.el9"}
    history = History().add("PASS", facts=older).add("FAIL", verifier="oom", facts=older)
    newer = "kernel.release>=5.14.0-427"
    for policy, ruling in (
        (f'[[require]]\nverifiers = ["peak"]\non_each = ["{newer}"]\n', "NOT_PROVEN"),
        ('[[require]]\nverifiers = ["oom"]\n' + waive("oom", on=newer), "REJECTED"),
    ):
        today = history.decide(policy)
        first = bundle.verify(bundle.write(first_rules.decide(today.basis)).encode()).decision
        assert (today.ruling, first.ruling) == (ruling, "ACCEPTED")


def test_a_later_version_asks_for_an_upgrade(document):
    with pytest.raises(UsageError, match="Upgrade"):
        bundle.verify(resealed({**document, "version": 3}))


def test_only_a_list_of_signers_names_the_signer(decision, keys):
    signed = bundle.write(decision, keys / "release").encode()
    assert bundle.verify(signed).envelope.signer.principal is None
    assert bundle.verify(signed, allowed(keys)).envelope.signer.principal == "release@example.org"


@pytest.mark.parametrize("others", ["git", "git,file", "*,!verifleet-*"])
def test_a_key_that_is_first_listed_for_another_namespace_is_still_a_signer(decision, keys, others):
    first = allowed(keys, f'namespaces="{others}"').replace(b"release@", b"commits@")
    signers = first + b"\n" + allowed(keys, 'namespaces="verifleet-*"')
    signed = bundle.write(decision, keys / "release").encode()
    assert bundle.verify(signed, signers).envelope.signer.principal == "release@example.org"


def test_signers_refuse_the_unsigned_the_altered_and_the_wrongly_signed(decision, keys):
    signed = bundle.write(decision, keys / "release").encode()
    original = json.loads(signed)
    for data, signers, says in (
        (resealed(original), allowed(keys), "not signed"),
        (resealed({**original, "subject": "rc2"}, signature=original["signature"]), None, "does not fit"),
        (resealed(original, signature={"a": 1}), allowed(keys), "does not fit"),
        (bundle.write(decision, keys / "stranger").encode(), allowed(keys), "not an allowed signer"),
        (signed, b"", "not an allowed signer"),
        (signed, allowed(keys, 'namespaces="git"'), "not an allowed signer"),
        (signed, allowed(keys, 'valid-before="20200101"'), "not an allowed signer"),
    ):
        with pytest.raises(BadBundle, match=says):
            bundle.verify(data, signers)


def test_a_signers_file_may_come_from_windows_but_must_name_its_keys(decision, keys, tmp_path):
    (tmp_path / "signers").write_bytes(allowed(keys).decode().replace("\n", "\r\n").encode("utf-16"))
    signed = bundle.write(decision, keys / "release").encode()
    assert bundle.verify(signed, signing.read_signers(tmp_path / "signers")).envelope.signer.principal
    with pytest.raises(UsageError, match="no name before it"):
        signing.read_signers(keys / "release.pub")
