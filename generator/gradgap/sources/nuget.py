"""Restores packages with `dotnet restore`, so the user's own sources and credentials apply."""

import filecmp
import json
import platform
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from gradgap import paths
from gradgap.errors import GradGapError
from gradgap.sources.dotnet import error_lines, find_dotnet

PACKAGE = "TensorFlow.NET"
KERAS_PACKAGE, KERAS_DLL = "TensorFlow.Keras", "Tensorflow.Keras.dll"
KERAS_RELEASES = {"0.150.0": "0.15.0"}  # by the binding's release
_RESTORE_SECONDS = 600


def release_folder(version: str) -> Path:
    # Apart from bindings/, so that a NuGet binary and a local build are never taken for each other.
    return paths.cache_dir() / "nuget" / version


def restore_release(version: str) -> Path:
    """A folder that holds the release's assembly and its dependencies."""
    folder = release_folder(version)
    if not folder.is_dir():
        with filling(folder) as draft:
            restore({PACKAGE: f"[{version}]"}, draft)
    return folder


def add_keras(version: str) -> None:
    """Restores Keras, with the native HDF5 that it saves weights with, beside a restored release."""
    folder = restore_release(version)
    if (folder / KERAS_DLL).is_file():
        return
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.parent) as scratch:
        restore({PACKAGE: f"[{version}]", KERAS_PACKAGE: f"[{KERAS_RELEASES[version]}]"}, Path(scratch))
        if not Path(scratch, KERAS_DLL).is_file():
            raise GradGapError(f"the package {KERAS_PACKAGE} holds no {KERAS_DLL}.")
        framework = find_dotnet(need_sdk=True).reference_pack
        # Keras comes last, as it marks the folder as complete.
        for file in sorted(Path(scratch).iterdir(), key=lambda path: path.name == KERAS_DLL):
            kept = folder / file.name
            # As in a build, .NET's own assembly wins over an old package of it.
            if framework and (framework / file.name).is_file():
                continue
            # Windows cannot replace an assembly that a process has loaded.
            if not (kept.is_file() and filecmp.cmp(file, kept, shallow=False)):
                file.replace(kept)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """A draft that becomes `folder` only when it is complete."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir()
        yield draft
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another process got there first
                raise


def restore(packages: Mapping[str, str], into: Path, extra_source: Path | None = None) -> None:
    """Copies what `packages` (id to version range) and all that they need have for run time."""
    dotnet = find_dotnet(need_sdk=True)
    with tempfile.TemporaryDirectory(prefix="gradgap-") as scratch:
        project = Path(scratch, "restore.csproj")
        project.write_bytes(_project(packages, dotnet.target_framework, extra_source))
        arguments = [
            *("restore", project.name, "--verbosity", "quiet"),
            *("-p:ImportDirectoryBuildProps=false", "-p:ImportDirectoryBuildTargets=false"),
            "-p:ImportDirectoryPackagesProps=false",
            # Offline, the packages beside a .nupkg are enough.
            *(["--ignore-failed-sources"] if extra_source else []),
        ]
        done = dotnet.run(arguments, what="NuGet", timeout=_RESTORE_SECONDS, cwd=project.parent)
        if done.returncode != 0:
            lines = (line.rpartition(f"{project.name} : ")[2] for line in done.stdout.splitlines())
            raise GradGapError("NuGet says:\n" + error_lines("\n".join(lines)))
        for file in _files(project.parent / "obj" / "project.assets.json"):
            shutil.copyfile(file, into / file.name)


def _project(packages: Mapping[str, str], framework: str, extra_source: Path | None) -> bytes:
    properties = {
        "TargetFramework": framework,
        "NuGetAudit": "false",
        "DisableTransitiveFrameworkReferenceDownloads": "true",
        # NuGet.config is looked for from the user's folder upwards, not from this scratch project.
        "RestoreRootConfigDirectory": str(Path.cwd()),
        "RestoreAdditionalProjectSources": str(extra_source or ""),
    }
    project = ElementTree.Element("Project", Sdk="Microsoft.NET.Sdk")
    group = ElementTree.SubElement(project, "PropertyGroup")
    for name, value in properties.items():
        ElementTree.SubElement(group, name).text = _literal(value)
    items = ElementTree.SubElement(project, "ItemGroup")
    for name, versions in packages.items():
        ElementTree.SubElement(items, "PackageReference", Include=_literal(name), Version=_literal(versions))
    return bytes(ElementTree.tostring(project, encoding="utf-8"))


def _literal(text: str) -> str:
    """Keeps MSBuild from evaluating a path, or a name that came out of a package."""
    return "".join(f"%{ord(char):02X}" if char in "%$@;'*?" else char for char in text)


def _files(assets_file: Path) -> Iterator[Path]:
    assets = json.loads(assets_file.read_text(encoding="utf-8-sig"))
    for target in assets["targets"].values():
        for package, parts in target.items():
            folders = [Path(root, assets["libraries"][package]["path"]) for root in assets["packageFolders"]]
            folder = next(filter(Path.is_dir, folders), folders[0])
            yield from (folder / name for name in parts.get("runtime", ()) if name.lower().endswith(".dll"))
            for name, about in parts.get("runtimeTargets", {}).items():
                # A native .dll would be taken for an assembly, so Windows goes without.
                if about == {"assetType": "native", "rid": _runtime_id()} and is_native(Path(name)):
                    yield folder / name


def is_native(path: Path) -> bool:
    return not {".so", ".dylib"}.isdisjoint(path.suffixes)


def _runtime_id() -> str:
    system = "osx" if platform.system() == "Darwin" else platform.system().lower()
    return f"{system}-{'arm64' if platform.machine() in ('arm64', 'aarch64') else 'x64'}"
