import jinja2
import pytest
from markupsafe import Markup

from verifleet.web.compiling import Compiler
from verifleet_agent.contract.verdicts import Verdict


def rendered(source, compiler=Compiler, **values):
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.code_generator_class = compiler
    return environment.from_string(source).render(values)


@pytest.mark.parametrize(
    "value", ["<b>&'\"", "<" * 1000, Markup("<b>"), Verdict.PASS, 1, 1.0, True, None, ["<b>"], b"<b>"]
)
@pytest.mark.parametrize(
    "source",
    [
        "{{ value }}",
        "{% macro wrap(it) %}<i>{{ it }}{{ caller() }}</i>{% endmacro %}"
        "{% for each in [value] %}{% call wrap(it=each) %}{{ each }}{% endcall %}{% endfor %}",
        "{% block inner %}{{ same(value) }}{{ value if not value }}{% endblock %}",
    ],
)
def test_a_template_prints_what_jinja_itself_would(source, value):
    values = {"value": value, "same": lambda it: it}
    assert rendered(source, **values) == rendered(source, jinja2.compiler.CodeGenerator, **values)


def test_text_that_was_once_printed_as_markup_is_still_escaped():
    assert rendered("{{ ours }}{{ theirs }}", ours=Markup("<b>"), theirs="<b>") == "<b>&lt;b&gt;"


@pytest.mark.parametrize("padding", ["", "x" * 1000])
def test_characters_that_hide_or_reorder_text_are_spelled_out(padding):
    assert rendered("{{ text }}", text=f"a\u202e\0\n<{padding}") == f"a\\u202e\\x00\n&lt;{padding}"


def test_a_name_that_is_not_defined_is_an_error():
    with pytest.raises(jinja2.UndefinedError):
        rendered("{{ nothing }}")


def test_a_dot_reaches_an_attribute_and_never_a_key():
    assert rendered("{{ it.keys()|first }} {{ it['keys'] }}", it={"keys": "value"}) == "keys value"
    with pytest.raises(AttributeError):
        rendered("{{ it.key }}", it={"key": "value"})
