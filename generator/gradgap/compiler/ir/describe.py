"""A condition in Python's words, for the error that says why a call is refused."""

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node

_LONGEST = 110
_DEEPEST = 7
_INFIX = {
    **{name: name for name in ("+", "-", "*", "/", "//", "%", "<", "<=", ">", ">=", "==", "and", "or")},
    **{"AddV2": "+", "Sub": "-", "Mul": "*", "RealDiv": "/", "FloorDiv": "//", "FloorMod": "%"},
    **{"Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">=", "Equal": "==", "NotEqual": "!="},
    **{"LogicalAnd": "and", "LogicalOr": "or", "same_items": "==", "compatible": "fits"},
}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "fits": "does not fit"}
# What only changes how a value is held.
_UNSPOKEN = ("argument", "require", "Cast", "Identity", "All", "tf.cast", "tf.reduce_all")


class _NoWords(Exception):
    pass


def describe(condition: Node) -> str:
    """Empty when it is too long to help. Of tests that must all hold, the last may stand alone."""
    try:
        if len(text := _words(condition, _DEEPEST)) <= _LONGEST:
            return text
    except _NoWords:
        pass
    return describe(condition.args[1]) if condition.is_primitive("and") else ""


def parameters_in(condition: Node) -> list[str]:
    """Those of the last test come first."""
    roots = condition.args[::-1] if condition.is_primitive("and") else [condition]
    found = (parameters_in(root) if root is not condition else _ports(root) for root in roots)
    return list(dict.fromkeys(name for names in found for name in names))


def _ports(root: Node) -> list[str]:
    return [node.tag[1] for node in ir.walk(root) if node.kind is Kind.PORT]


def _is_incidental(node: Node) -> bool:
    """A test that tells the user nothing about a mistake."""
    return node.is_primitive("have_sizes")


def _name(node: Node) -> str:
    is_named = node.kind in (Kind.OP, Kind.FUNCTION)
    return str(node.tag.name if is_named else node.tag if node.kind is Kind.PRIMITIVE else "")


def _words(node: Node, depth: int, negated: bool = False) -> str:
    if depth == 0:
        raise _NoWords
    name = _name(node)

    def part(arg: Node) -> str:
        text = _words(arg, depth - (name not in ("and", "or")))
        return (
            f"({text})"
            if _INFIX.get(_name(arg)) in ("or", "+", "-") and name not in ("or", *_OPPOSITES)
            else text
        )

    if name == "fails":
        return _words(node.args[0], depth, not negated)
    if name == "and" and not negated and any(_is_incidental(arg) for arg in node.args):
        return _words(node.args[_is_incidental(node.args[0])], depth)
    if name == "not":
        return _words(node.args[0], depth, not negated)
    if name.startswith("as_") or name in _UNSPOKEN or node.kind is Kind.CONSTANT:
        return _words(node.args[0], depth, negated)
    verb = "is not" if negated else "is"
    if node.kind is Kind.ONE_OF:
        return f"{part(node.args[0])} {verb} {' or '.join(map(str, node.tag))}"
    if name.startswith("is_"):
        return f"{part(node.args[0])} {verb} {'null' if name == 'is_none' else 'given as ' + name[3:]}"
    if node.kind is Kind.PORT and node.type == "bool":
        return f"{node.tag[1]} is {'false' if negated else 'true'}"
    if name == "have_sizes":
        return f"the sizes are {'not ' * negated}known"
    if name in _INFIX and (not negated or _INFIX[name] in _OPPOSITES):
        symbol = _OPPOSITES[_INFIX[name]] if negated else _INFIX[name]
        return f"{part(node.args[0])} {symbol} {part(node.args[1])}"
    return f"not ({_words(node, depth)})" if negated else _value(node, name, [part(arg) for arg in node.args])


def _value(node: Node, name: str, args: list[str]) -> str:
    match node.kind:
        case Kind.PORT:
            return str(node.tag[1])
        case Kind.LITERAL:
            return "" if node.tag is None else str(node.tag)
        case Kind.LIST:
            return f"[{', '.join(args)}]"
        case Kind.ITEM:
            return f"{args[0]}[{args[1]}]"
    if name in ("static_shape", "known_shape", "Shape", "dtype"):
        return f"{args[0]}.{'dtype' if name == 'dtype' else 'shape'}"
    if name == "length" and args[0].endswith(".shape"):
        return f"rank({args[0].removesuffix('.shape')})"
    if name in ("slice", "negative"):
        return f"{args[0]}[{args[1]}:{args[2]}]" if name == "slice" else f"-{args[0]}"
    if not name or name == "StridedSlice":
        raise _NoWords
    return f"{name.rpartition('.')[2].lower()}({', '.join(args)})"
