"""Unpacks a .nupkg of the binding, with its dependencies.

The file is opened here, not restored: NuGet would prefer any package of the same version that it
has seen before, and the user named this one.
"""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

from gradgap import paths
from gradgap.errors import GradGapError
from gradgap.sources import nuget
from gradgap.sources.binding_child import ASSEMBLY_NAMES
from gradgap.sources.dotnet import find_dotnet
from gradgap.sources.versions import is_version, normal_version

_SIZE_LIMIT = 256 * 1024 * 1024
# Only a plain file name is ever joined to the cache folder, so no entry can land outside it.
_LIBRARY = re.compile(r"lib[/\\]([^/\\]+)[/\\](\w[\w.+-]*\.dll)", re.IGNORECASE)
_FRAMEWORK = re.compile(r"\.?(netstandard|netcoreapp|net)(\d+)\.(\d+)", re.IGNORECASE)


def unpack(package: Path) -> tuple[Path, str]:
    """The folder that holds the package's assemblies and their dependencies, and its version."""
    with package.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    folder = paths.cache_dir() / "nupkg" / digest[:20]
    try:
        with zipfile.ZipFile(package) as archive:
            manifest = _manifest(archive)
            version = normal_version(manifest.findtext("{*}metadata/{*}version", "").strip())
            if not is_version(version):
                raise ValueError("its .nuspec gives no version")
            if not folder.is_dir():
                _fill(folder, package, archive, manifest)
    except (
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        EOFError,
        RuntimeError,  # encrypted, or compressed in an unknown way
        ValueError,
    ) as error:
        raise GradGapError(f"{package} is not a usable NuGet package: {error}.") from error
    return folder, version


def _manifest(archive: zipfile.ZipFile) -> ElementTree.Element:
    entries = [
        entry for entry in archive.infolist() if re.fullmatch(r"[^/\\]+\.nuspec", entry.filename, re.I)
    ]
    if not entries:
        raise ValueError("it has no .nuspec")
    _check_size(entries)
    return ElementTree.fromstring(archive.read(entries[0]))


def _fill(folder: Path, package: Path, archive: zipfile.ZipFile, manifest: ElementTree.Element) -> None:
    libraries: dict[str, dict[str, zipfile.ZipInfo]] = {}
    for entry in archive.infolist():
        if match := _LIBRARY.fullmatch(entry.filename):
            libraries.setdefault(match[1], {})[match[2]] = entry
    wanted = {f"{name}.dll".lower() for name in ASSEMBLY_NAMES}
    builds = [name for name, files in libraries.items() if wanted & {file.lower() for file in files}]
    if not builds:
        name = manifest.findtext("{*}metadata/{*}id", "unnamed")
        raise GradGapError(f"{package} (the package {name}) does not hold lib/*/{ASSEMBLY_NAMES[0]}.dll.")
    runtime = find_dotnet(need_sdk=False).target_framework
    framework = _best_framework(builds, runtime)
    if framework is None:
        raise GradGapError(f"{package} is built for {', '.join(builds)}, which {runtime} cannot load.")
    _check_size(libraries[framework].values())
    with nuget.filling(folder) as draft:
        if dependencies := _dependencies(manifest, runtime):
            try:
                nuget.restore(dependencies, draft, extra_source=package.parent)
            except GradGapError as error:
                raise GradGapError(
                    f"restoring the dependencies of {package} failed: {error}\n"
                    "To work offline, put their .nupkg files beside it."
                ) from error
        for name, entry in libraries[framework].items():
            (draft / name).write_bytes(archive.read(entry))


def _check_size(entries: Iterable[zipfile.ZipInfo]) -> None:
    if sum(entry.file_size for entry in entries) > _SIZE_LIMIT:
        raise ValueError(f"it unpacks to more than {_SIZE_LIMIT:,} bytes")


def _best_framework(names: Iterable[str], runtime: str) -> str | None:
    """The newest that the runtime can load; .NET Standard only when there is nothing nearer."""
    newest = int(runtime.removeprefix("net").partition(".")[0])
    ranked = [
        (match[1].lower() != "netstandard", int(match[2]), int(match[3]), name)
        for name in names
        if (match := _FRAMEWORK.fullmatch(name)) and int(match[2]) <= newest
    ]
    return max(ranked)[-1] if ranked else None


def _dependencies(manifest: ElementTree.Element, runtime: str) -> dict[str, str]:
    listed = manifest.find("{*}metadata/{*}dependencies")
    if listed is None:
        return {}
    groups = {group.get("targetFramework", ""): group for group in listed.findall("{*}group")}
    group = groups.get(_best_framework(groups, runtime) or "", listed)
    return {item.get("id", ""): item.get("version", "0.0.0") for item in group.findall("{*}dependency")}
