"""Python's public tensor functions, read from the installed TensorFlow."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from gradgap.sources.tf_private import tf

NAMESPACES = ("tf.math", "tf.nn", "tf.linalg", "tf.image", "tf.signal", "tf.random", "tf.sparse", "tf")

# They take functions, act on the program, or give something that is no tensor.
_NOT_ON_TENSORS = frozenset(
    """as_dtype case cond control_dependencies custom_gradient device executing_eagerly foldl foldr function
    get_current_name_scope get_logger grad_pass_through gradients group hessians import_graph_def init_scope
    inside_function is_symbolic_tensor is_tensor load_library load_op_library make_ndarray make_tensor_proto
    map_fn no_gradient no_op nondifferentiable_batch_function numpy_function print py_function
    random.create_rng_state random.get_global_generator random.set_global_generator random.set_seed
    recompute_grad register_tensor_conversion_function scan switch_case tuple type_spec_from_value
    variable_creator_scope vectorized_map while_loop get_static_value""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Public:
    names: tuple[str, ...]  # the shortest first, such as ("tf.abs", "tf.math.abs")
    function: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.names[0]


@cache
def public_functions() -> dict[str, Public]:
    """By first name."""
    names: dict[Callable[..., Any], list[str]] = {}
    for namespace in NAMESPACES:
        module = tf if namespace == "tf" else getattr(tf, namespace.removeprefix("tf."))
        for member, value in inspect.getmembers(module, inspect.isfunction):
            name = f"{namespace}.{member}"
            if not member.startswith("_") and name.removeprefix("tf.") not in _NOT_ON_TENSORS:
                names.setdefault(value, []).append(name)
    found = (
        Public(tuple(sorted(each, key=lambda name: (len(name), name))), function)
        for function, each in names.items()
    )
    return {each.name: each for each in sorted(found, key=lambda each: each.name)}


@cache
def by_alias() -> dict[str, Public]:
    return {name: each for each in public_functions().values() for name in each.names}
