"""What is replaced in TensorFlow while functions with signatures are traced, beyond what is for gradients."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from gradgap.compiler import ir
from gradgap.compiler.ir import Kind, Node
from gradgap.compiler.ir.describe import describe
from gradgap.compiler.public.failures import Refused
from gradgap.compiler.public.shapes import SeenShape, Sizes
from gradgap.compiler.public.view import PublicView
from gradgap.compiler.signature import Sight
from gradgap.compiler.trace.callers import is_tensorflow, outside_frame, view
from gradgap.compiler.trace.constants import convert, shared_dtype
from gradgap.compiler.trace.domains import possible_values
from gradgap.compiler.trace.interception import intercepted, symbolic_builtins
from gradgap.compiler.trace.numbers import Number, number_node
from gradgap.compiler.trace.paths import Unsupported, current, decide
from gradgap.compiler.trace.sequences import Items
from gradgap.compiler.trace.symbols import is_symbol
from gradgap.compiler.trace.tensors import TracedTensor
from gradgap.model.op_def import INEXACT
from gradgap.sources import tf_private as private
from gradgap.sources.tf_private import private_member, tensor_shape, tf

Function = Callable[..., Any]
_TRACED_MODULES = ("tensorflow.python.ops.", "gradgap.api.families.")
_EXPORTING_MODULES = ("tensorflow._api.v2", "tensorflow.python.framework.smart_cond")
_OPERATORS = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")
_RealShape = tf.TensorShape
_real_dimension = tensor_shape.Dimension.__init__


def _posing_as(real: type, make: Function) -> Any:
    """The type, except that calling it may give a symbol."""

    class Posing(type):
        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, real)

        def __call__(cls, *args: Any, **keywords: Any) -> Any:
            return make(*args, **keywords)

        def __getattr__(cls, name: str) -> Any:
            return getattr(real, name)

    return Posing(real.__name__, (), {})


def _list(*args: Any) -> Any:
    return args[0].copy() if args and is_symbol(args[0]) and isinstance(args[0], Items) else list(*args)


def _range(*args: Any) -> Any:
    if not any(map(is_symbol, args)):
        return range(*args)
    bounds = [number_node(each) for each in ((0, *args, 1) if len(args) == 1 else (*args, 1))[:3]]
    return Items(ir.primitive("range", "list(int)", *filter(None, bounds)))


def _shape(dims: Any) -> Any:
    if not (is_symbol(dims) and isinstance(dims, Items)):
        return _RealShape(dims)
    return SeenShape(dims.node, dims.are_known if isinstance(dims, Sizes) else lambda: True, dims.count_node)


def _dimension(self: Any, value: Any) -> None:
    if is_symbol(value) and isinstance(value, Number):
        self._value = value
    else:
        _real_dimension(self, value)


def _sparse(self: Any, indices: Any, values: Any, dense_shape: Any) -> None:
    """The C# checks the parts of an argument, and those of a result are an op's."""
    self._indices, self._dense_shape = convert(indices, tf.int64), convert(dense_shape, tf.int64)
    self._values = convert(values)
    shown, rank = view(), ir.item(ir.primitive("static_shape", "list(int)", self._dense_shape.node), 0)
    unknown = ir.primitive("repeat", "list(int)", ir.make(Kind.LIST, "list(int)", None, ir.integer(-1)), rank)
    is_hidden = isinstance(shown, PublicView) and shown.sight is Sight.NOTHING
    self._dense_shape_default = _RealShape(None) if is_hidden else SeenShape(unknown, lambda: False, rank)


def _assert(condition: Any, data: Any, *_: Any, **__: Any) -> None:
    """A rule says what is wrong. For TensorFlow's own check, its condition does."""
    node, frame = convert(condition).node, outside_frame()
    is_rules = not is_tensorflow(frame.f_code.co_filename)
    said = " ".join(part for part in data if type(part) is str) if is_rules else ""
    complaint = said or f"Python requires {describe(node) or 'other values'}"
    if current().open_branches:
        current().assertions.append((node, complaint))
    elif decide(ir.primitive("fails", "bool", node)):
        raise Refused(complaint)


def _seeds(op_seed: Any) -> tuple[Number, Number]:
    path = current()
    path.stateful_ops += 1
    seed = op_seed.argument if type(op_seed) is TracedTensor else number_node(op_seed)
    if seed is None and op_seed is not None:
        raise TypeError("a seed must be an integer")
    given = ir.literal(None, ir.ARGUMENT) if seed is None else ir.primitive("argument", ir.ARGUMENT, seed)
    pair = ir.primitive("seeds", "list(int)", given, ir.integer(path.stateful_ops))
    return Number(ir.item(pair, 0)), Number(ir.item(pair, 1))


def _convert_each(values: Any, dtype: Any = None, name: Any = None, *_: Any, **__: Any) -> Any:
    if is_symbol(values) and values.node.type == ir.TENSORS and dtype is None:
        return values.copy()
    return [None if value is None else convert(value, dtype) for value in values]


def _refusing(reason: str) -> Function:
    def refuse(*_: Any, **__: Any) -> None:
        raise Unsupported(reason)

    return refuse


_BY_PATH: dict[str, Function] = {
    "framework.random_seed.get_seed": _seeds,
    "framework.ops.convert_n_to_tensor": _convert_each,
    "framework.indexed_slices.convert_n_to_tensor_or_indexed_slices": _convert_each,
    "ops.control_flow_ops.with_dependencies": lambda dependencies, output_tensor, name=None: output_tensor,
    "ops.control_flow_ops.group": lambda *_, **__: None,
    **dict.fromkeys(
        ("ops.while_loop.while_loop", "ops.map_fn.map_fn", "ops.functional_ops.scan"),
        _refusing("it runs tf.while_loop"),
    ),
    "ops.custom_gradient.custom_gradient": _refusing("it has a custom gradient"),
}


def _is_inexact(dtype: Node) -> bool:
    possible = (
        {dtype.tag}
        if dtype.kind is Kind.LITERAL
        else possible_values(dtype, current().known, every_kind=True)
    )
    return dtype.is_primitive("quotient_dtype") or set(INEXACT).issuperset(possible or [None])


def _operator(name: str) -> Function:
    """Python converts a number to its partner's dtype first, and an argument may be one."""
    real = getattr(tf.Tensor, f"__{name}__")

    def method(x: Any, y: Any) -> Any:
        dtype = None if isinstance(y, tf.SparseTensor) else shared_dtype([x, y])
        if dtype is None:
            return real(x, y)
        has_fraction = isinstance(x, float) or isinstance(y, float)
        x, y = convert(x, dtype), convert(y, dtype)
        if name == "truediv" and (has_fraction or _is_inexact(dtype)):
            return tf.raw_ops.RealDiv(x=x, y=y)
        if name == "truediv":
            return TracedTensor(real(x, y).node, ir.primitive("quotient_dtype", "type", dtype))
        return tf.raw_ops.AddV2(x=x, y=y) if name == "add" else real(x, y)

    return method


def _reflected(method: Function) -> Function:
    return lambda y, x: method(x, y)


def _modules() -> list[Any]:
    prefixes = (*_TRACED_MODULES, *_EXPORTING_MODULES)
    return [
        module
        for name, module in sorted(sys.modules.items())
        if name.startswith(prefixes) or name == "tensorflow"
    ]


@contextmanager
def redirected(stand_ins: Mapping[Function, Function]) -> Iterator[None]:
    """Each function is replaced under every name that it has."""
    by_id = {id(private_member(path)): each for path, each in _BY_PATH.items()}
    by_id |= {id(function): stand_in for function, stand_in in stand_ins.items()}
    owners = [*_modules(), *(sys.modules[private_member(path).__module__] for path in _BY_PATH)]
    own: list[tuple[Any, str, Any]] = [
        (module, name, by_id[id(value)])
        for module in dict.fromkeys(owners)
        for name, value in vars(module).items()
        if id(value) in by_id
    ]
    own += [
        *((owner, "Assert", _assert) for owner in (private.control_flow_assert, tf, tf.debugging)),
        (tensor_shape, "TensorShape", _posing_as(_RealShape, _shape)),
        (tensor_shape.Dimension, "__init__", _dimension),
        (tf.SparseTensor, "__init__", _sparse),
        (tf.DType, "is_compatible_with", lambda self, other: self == tf.as_dtype(other)),
        *((TracedTensor, f"__{name}__", _operator(name)) for name in _OPERATORS),
        *((TracedTensor, f"__r{name}__", _reflected(_operator(name))) for name in _OPERATORS),
    ]
    shadows = {"list": _posing_as(list, _list), "range": _posing_as(range, _range)}
    with ExitStack() as stack:
        if tf.debugging.is_traceback_filtering_enabled():
            tf.debugging.disable_traceback_filtering()
            stack.callback(tf.debugging.enable_traceback_filtering)
        stack.callback(tf.get_logger().setLevel, tf.get_logger().level)
        tf.get_logger().setLevel("ERROR")
        stack.enter_context(intercepted(own))
        for module in _modules():
            if module.__name__.startswith(_TRACED_MODULES):
                stack.enter_context(symbolic_builtins(vars(module), shadows))
        yield
