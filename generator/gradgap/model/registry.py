"""The two gradient registries."""

from collections.abc import Mapping
from dataclasses import dataclass

from gradgap.model.op_def import OpDef


@dataclass(frozen=True)
class TensorFlowRegistry:
    version: str
    # Op name to the function's qualified name, or to None for a no-gradient marker.
    gradients: Mapping[str, str | None]
    op_defs: Mapping[str, OpDef]


@dataclass(frozen=True)
class BindingIdentity:
    version: str  # the release, as in `--binding 0.110.4`
    assembly_version: str  # what the DLL says of itself, such as 0.110.3.0
    sha256: str
    origin: str  # where the DLL came from, in words and without a path


@dataclass(frozen=True)
class BindingRegistry:
    identity: BindingIdentity
    functions: frozenset[str]
    markers: frozenset[str]

    @property
    def keys(self) -> frozenset[str]:
        return self.functions | self.markers
