"""Turns what `--binding` names into a built TensorFlow.NET and its registry."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from gradgap import paths
from gradgap.errors import GradGapError
from gradgap.model.registry import BindingIdentity, BindingRegistry
from gradgap.sources import nuget
from gradgap.sources.binding_child import ASSEMBLY_NAMES
from gradgap.sources.binding_reader import Contents, read_assembly
from gradgap.sources.nupkg import unpack
from gradgap.sources.versions import is_version, normal_version, version_key

_FROM_CACHE = "a local build from the gradgap cache, not the NuGet binary"
_FROM_NUGET = f"the {nuget.PACKAGE} package, restored from a NuGet source"
_FROM_PACKAGE = "a local .nupkg file"
_FROM_DLL = "a local DLL"


@dataclass(frozen=True)
class Binding:
    dll: Path
    assemblies: tuple[Path, ...]  # the DLL, then its dependencies; all in one folder
    version: str
    origin: str  # in words, never a path: it goes into records and reports
    # Finding the dependencies loads the assembly, so its registry is read in the same visit.
    contents: Contents = field(repr=False)


def locate_binding(spec: str) -> Binding:
    """`spec` is a DLL, a folder holding it, a .nupkg, or a version."""
    spec = spec.strip().strip('"')  # cmd.exe keeps the quotes of `set NAME="..."`
    if not spec:
        raise GradGapError("the binding is empty. Give a DLL, a folder, a .nupkg or a version.")
    # A version wins over a folder of that name, which ./0.150.0 still reaches.
    if is_version(version := normal_version(spec)):
        return _release(version)
    path = paths.resolved(Path(os.path.expanduser(spec)))
    if not path.exists():
        raise GradGapError(
            f"the binding {spec} does not exist. "
            "Give a DLL, a folder that holds it, a .nupkg, or a version such as 0.150.0."
        )
    if path.is_file() and path.suffix.lower() == ".nupkg":
        folder, version = unpack(path)
        return _load(_dll_in(folder, shown=path), _FROM_PACKAGE, version)
    dll = _dll_in(path) if path.is_dir() else path
    for version in cached_versions():
        if dll.parent == cache_folder(version).resolve():
            return _cached(dll, version)
    return _load(dll, _FROM_DLL)


def with_keras(binding: Binding) -> Binding:
    """Restores Keras for a release that came from NuGet. A build of the user's own is left as it is."""
    if binding.origin == _FROM_NUGET and binding.version in nuget.KERAS_RELEASES:
        try:
            nuget.add_keras(binding.version)
        except GradGapError as error:
            raise GradGapError(f"restoring {nuget.KERAS_PACKAGE} failed: {error}") from error
    return binding


def read_binding(binding: Binding) -> BindingRegistry:
    """The binding's live `ops.gradientFunctions`, as pythonnet found it."""
    contents = binding.contents
    identity = BindingIdentity(binding.version, contents.assembly_version, contents.sha256, binding.origin)
    return BindingRegistry(identity, contents.functions, contents.markers)


def cache_folder(version: str) -> Path:
    """Where a user puts their own build of a release."""
    return paths.cache_dir() / "bindings" / version


def cached_versions() -> list[str]:
    """The user's own builds, oldest first."""
    folders = (paths.cache_dir() / "bindings").glob("*")
    return sorted((path.name for path in folders if is_version(path.name) and _dlls(path)), key=version_key)


def _release(version: str) -> Binding:
    folder = cache_folder(version)
    if folder.is_dir() and any(folder.iterdir()):
        return _cached(_dll_in(folder), version)
    try:
        restored = nuget.restore_release(version)
    except GradGapError as error:
        raise GradGapError(
            f"TensorFlow.NET {version} is not in {folder}, and restoring it failed: {error}\n"
            "Put the built DLL and its dependencies in that folder, or give --binding their path."
        ) from error
    return _load(_dll_in(restored), _FROM_NUGET, version)


def _cached(dll: Path, version: str) -> Binding:
    binding = _load(dll, _FROM_CACHE, version)
    # Only two numbers must agree: the 0.110.4 tag calls itself 0.110.3.0.
    if binding.contents.assembly_version.split(".")[:2] != version.split(".")[:2]:
        raise GradGapError(
            f"{dll} is version {binding.contents.assembly_version}, not {version}. "
            "Move it to the folder of its own version."
        )
    return binding


def _load(dll: Path, origin: str, version: str | None = None) -> Binding:
    contents = read_assembly(dll)
    version = version or normal_version(contents.assembly_version)
    return Binding(dll, (dll, *contents.dependencies), version, origin, contents)


def _dlls(folder: Path) -> list[Path]:
    names = {f"{name}.dll".lower() for name in ASSEMBLY_NAMES}
    return sorted(path for path in folder.glob("*") if path.name.lower() in names)


def _dll_in(folder: Path, shown: Path | None = None) -> Path:
    found = _dlls(folder)
    if len(found) > 1:
        raise GradGapError(f"{shown or folder} holds both {found[0].name} and {found[1].name}. Name one.")
    if not found:
        # The usual slip is to name bin/ or bin/Release rather than the framework's folder.
        below = [dll for depth in ("*", "*/*", "*/*/*") for sub in folder.glob(depth) for dll in _dlls(sub)]
        hint = f" Did you mean {below[0].parent}?" if below else ""
        raise GradGapError(
            f"{shown or folder} holds neither {ASSEMBLY_NAMES[0]}.dll nor {ASSEMBLY_NAMES[1]}.dll.{hint}"
        )
    return found[0]
