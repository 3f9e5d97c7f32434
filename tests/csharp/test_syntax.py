import pytest

from gradgap.csharp import syntax
from gradgap.csharp.layout import wrap


def test_a_string_stays_a_string():
    assert syntax.string('a"\\\n\u2028é😀') == r'"a\"\\\u000a\u2028\u00e9\U0001f600"'


def test_a_comment_stays_a_comment():
    assert syntax.doc_text("a\u2028b\n</summary> &") == "a b &lt;/summary&gt; &amp;"


@pytest.mark.parametrize(
    ("name", "legal"), [("params", "@params"), ("3d", "_3d"), ("Addons>Op", "Addons_Op"), ("x", "x")]
)
def test_identifier(name, legal):
    assert syntax.identifier(name) == legal


def test_wrapping_never_splits_a_string():
    text = syntax.string("a, b ? c : d " * 20)
    lines = wrap(f"return Call(first_argument, second_argument, third_argument, {text}, last);")
    assert len(lines) > 1 and any(text in line for line in lines)
