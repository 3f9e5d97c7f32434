"""Loads an assembly through pythonnet. Runs as a script, in a process that may die of it.

Arguments: the DLL, the .NET root, a runtimeconfig.json, and the file to answer in.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

ASSEMBLY_NAMES = ("Tensorflow.Binding", "TensorFlow.NET")  # the second in older releases


class Refusal(Exception):
    """Completes the sentence "<the DLL> ..."."""


def _dependencies(assembly: Any, folder: Path) -> list[str]:
    """What the assembly needs from its folder, which may also hold a whole application."""
    from System.Reflection import Assembly
    from System.Runtime.InteropServices import RuntimeEnvironment

    seen = {path.stem.lower() for path in Path(RuntimeEnvironment.GetRuntimeDirectory()).glob("*.dll")}
    beside = {path.stem.lower(): path for path in folder.iterdir() if path.suffix.lower() == ".dll"}
    direct = {name.Name for name in assembly.GetReferencedAssemblies()}
    found, missing, queue = [], [], sorted(direct)
    while queue:
        name = queue.pop()
        if name.lower() in seen:
            continue
        seen.add(name.lower())
        if path := beside.get(name.lower()):
            try:
                queue += [other.Name for other in Assembly.LoadFrom(str(path)).GetReferencedAssemblies()]
            except Exception as error:
                raise Refusal(f"needs {path.name}, which does not load: {_describe(error)}") from error
            found.append(path.name)
        elif name in direct:  # further down, packages refer to assemblies that they never load
            missing.append(f"{name}.dll")
    if missing:
        raise Refusal(
            f"lacks its dependencies: {', '.join(sorted(missing))} must be in the same folder. "
            "Use the output folder of an application that references TensorFlow.NET, "
            "the .nupkg, or a version."
        )
    return sorted(found)


def _read(dll: Path) -> dict[str, Any]:
    from System import BadImageFormatException
    from System.Reflection import Assembly, AssemblyName

    try:
        name = AssemblyName.GetAssemblyName(str(dll))
    except BadImageFormatException as error:
        raise Refusal(f"is not a .NET assembly. The binding is {ASSEMBLY_NAMES[0]}.dll.") from error
    if name.Name not in ASSEMBLY_NAMES:
        raise Refusal(
            f"is the assembly {name.Name}, not TensorFlow.NET. The binding is {ASSEMBLY_NAMES[0]}.dll "
            f"({ASSEMBLY_NAMES[1]}.dll in older releases)."
        )
    assembly = Assembly.LoadFrom(str(dll))
    dependencies = _dependencies(assembly, dll.parent)
    ops = assembly.GetType("Tensorflow.ops")
    register = ops.GetMethod("RegisterFromAssembly") if ops is not None else None
    field = ops.GetField("gradientFunctions") if ops is not None else None
    if register is None or field is None:
        raise Refusal(
            "is not a TensorFlow.NET that gradgap can read: it needs the public members "
            "Tensorflow.ops.gradientFunctions and Tensorflow.ops.RegisterFromAssembly."
        )
    register.Invoke(None, None)
    gradients = field.GetValue(None)
    if gradients is None or gradients.Count == 0:
        raise Refusal("registers no gradients at all.")
    return {
        "assembly_version": name.Version.ToString(),
        "dependencies": dependencies,
        "has_function": {entry.Key: entry.Value is not None for entry in gradients},
    }


def _describe(error: Any) -> str:
    if not hasattr(error, "GetBaseException"):
        return " ".join(f"{type(error).__name__}: {error}".split())
    cause = error.GetBaseException()
    cause = next(iter(getattr(cause, "LoaderExceptions", ())), cause)
    return " ".join(f"{cause.GetType().Name}: {cause.Message}".split())


def _answer(dll: str, root: str, config: str) -> dict[str, Any]:
    try:
        import pythonnet

        pythonnet.load("coreclr", dotnet_root=root, runtime_config=config)
    except Exception as error:
        cause = _describe(error.__cause__ or error)
        return {"error": f"could not be read, because pythonnet cannot start the .NET in {root}: {cause}"}
    try:
        return _read(Path(dll))
    except Refusal as refusal:
        return {"error": str(refusal)}
    except Exception as error:
        return {"error": f"failed while loading: {_describe(error)}"}


if __name__ == "__main__":
    Path(sys.argv[4]).write_text(json.dumps(_answer(*sys.argv[1:4])), encoding="utf-8")
    # Unloading pythonnet is slow, and would wait for any thread that the assembly started.
    os._exit(0)
