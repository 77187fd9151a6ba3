import pytest

from verifleet.errors import UsageError
from verifleet.inputs import parse_seconds, parse_toml


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        (90, 90),
        (0.5, 0.5),
        ("90", 90),
        ("48h", 172800),
        ("48 Hours", 172800),
        ("1h 30min", 5400),
        ("2 days", 172800),
    ],
)
def test_a_length_of_time_may_be_written_as_people_say_it(given, seconds):
    assert parse_seconds(given, "here") == seconds


@pytest.mark.parametrize("given", [0, -1, "", "soon", "3 months", "10ms", "1h30", float("inf"), float("nan")])
def test_anything_else_is_refused_not_guessed(given):
    with pytest.raises(UsageError, match="not a length of time"):
        parse_seconds(given, "here")


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("a = 1\nb =\u00a02", "invisible character, U+00A0"),
        ("a = \u201cb\u201d", "straight quotes"),
        ("```toml\na = 1\n```", "Remove the ``` lines"),
        ("# it\u2019s fine here\na = hunter2", "Correct it"),
    ],
)
def test_what_pasting_brought_into_toml_is_named(text, hint):
    with pytest.raises(UsageError) as refusal:
        parse_toml(text, "here")
    assert hint in refusal.value.next_step
    assert "hunter2" not in str(refusal.value)


def test_a_key_of_very_many_parts_is_refused_before_it_is_parsed():
    with pytest.raises(UsageError, match="nested too deeply"):
        parse_toml("a." * 100 + "a = 1", "here")
