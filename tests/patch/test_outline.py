"""Reading C#, and cutting it down."""

import pytest

from gradgap.patch import editing
from gradgap.patch.masking import mask
from gradgap.patch.outline import outline
from gradgap.patch.shake import shake


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ('a("}\\"", b) // }', "a(,b)"),
        ('a(@"\\", @"""}", b)', "a(,,b)"),
        ("a('}', '\\'', '\"', b) /* { */", "a(,,,b)"),
        ('$"{{ {f("}")} // {g}" + h', "f()g+h"),
        ('a("""\n"}" """, b)', "a(,b)"),
        ("#region it's {\r\na", "a"),
    ],
)
def test_only_code_is_left(text, code):
    assert len(mask(text)) == len(text)
    assert "".join(mask(text).split()) == code


def test_members_of_every_form():
    parsed = outline("""namespace A.B;
        class C<T> where T : class {
            static readonly Map<(long Bits, int Type), T> Field = new() { [1] = 2 };
            const int One = 1, Two = 2;
            public int Property { get; } = 3;
            public static (T, bool)[] Method<U>(int x = 0) where U : struct { return null; }
            [Obsolete, RegisterGradient ( "Op" )] int Arrow() => x switch { _ => 1 };
            public static bool operator ==(C a, C b) { return true; }
            sealed class Nested { int inner; }
        }""")
    members = parsed.types[0].members
    names = [name for member in members for name in member.names]
    assert names[:6] == ["Field", "One", "Two", "Property", "Method", "Arrow"]
    assert (len(members), names[-1]) == (7, "Nested")
    assert [member.registers for member in members if member.registers] == [("Op",)]


@pytest.mark.parametrize(
    "text", ["class C {}", "class C { int a; }", "class C\n{ // c\n}", "class C { int a; // c\n}"]
)
def test_a_member_can_be_added_to_any_layout(text):
    owner = outline(text).types[0]
    edited = editing.insert(text, owner, owner.members[-1] if owner.members else None, "/// <x/>\nint added;")
    assert [member.name for member in outline(edited).types[0].members][len(owner.members) :] == ["added"]


def test_shaking_follows_calls_extensions_types_and_interpolation():
    sources = {
        "a.cs": """static class A {
            public static string Used() => $"{Private()} Unused()" + 1.Extension() + new Whole();
            static int Private() => 1;
            public static int Unused() => B.Private();
        }""",
        "b.cs": """static class B {
            public static int Extension(this int x) => x;
            public static int Private() => 2;
        }
        class Whole { int never; }""",
        "c.cs": "class Other { }",
    }
    kept = shake({name: outline(text) for name, text in sources.items()}, ["A.Used()"])
    members = {
        owner.name: [member.name for member in owner.members]
        for text in kept.values()
        for owner in outline(text).types
    }
    assert members == {"A": ["Used", "Private"], "B": ["Extension"], "Whole": ["never"]}
