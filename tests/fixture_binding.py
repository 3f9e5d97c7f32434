"""A tiny assembly shaped like the binding, and packages of it. For testing the reader, never parity."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

from gradgap.sources.dotnet import Dotnet

FUNCTIONS = {"Add", "StopGradient", "OnlyHere"}
MARKERS = {"Shape"}

_BINDING = """
using System;
using System.Collections.Generic;
[assembly: System.Reflection.AssemblyVersion("1.2.3.0")]
namespace Tensorflow
{
    public class ops
    {
        public static Dictionary<string, Func<int, int>> gradientFunctions = null;
        public static void RegisterFromAssembly()
        {
            Console.WriteLine("noise from the assembly");
            switch (Environment.GetEnvironmentVariable("FIXTURE_FAULT"))
            {
                case "throw": throw new InvalidOperationException("no gradients today");
                case "crash": Environment.FailFast("gone"); break;
                case "exit": Environment.Exit(0); break;
                case "hang": System.Threading.Thread.Sleep(-1); break;
                case "empty": return;
            }
            gradientFunctions = new()
            {
                [Helper.Name] = x => x, ["StopGradient"] = x => x, ["OnlyHere"] = x => x, ["Shape"] = null,
            };
        }
    }
}
"""


def build(dotnet: Dotnet, folder: Path) -> Path:
    """Tensorflow.Binding needs Helper, which needs Deep; nothing needs Unrelated."""
    sources = {
        "Deep": 'public static class Deep { public static string Name => "Add"; }',
        "Unrelated": "public class Unrelated { }",
        "Helper": "public static class Helper { public static string Name => Deep.Name; }",
        "Tensorflow.Binding": _BINDING,
    }
    for name, text in sources.items():
        source = folder / f"{name}.cs"
        source.write_text(text)
        dotnet.compile([source], folder / f"{name}.dll", sorted(folder.glob("*.dll")))
        source.unlink()
    return folder


def pack(
    feed: Path, name: str, version: str, files: Mapping[str, bytes], needs: Mapping[str, str] | None = None
) -> Path:
    dependencies = "".join(f'<dependency id="{id}" version="{at}" />' for id, at in (needs or {}).items())
    manifest = f"""<?xml version="1.0" encoding="utf-8"?>
        <package xmlns="http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd"><metadata>
        <id>{name}</id><version>{version}</version><authors>tests</authors><description>-</description>
        <dependencies>
          <group targetFramework=".NETFramework4.8"><dependency id="Absent" version="1.0.0" /></group>
          <group targetFramework=".NETStandard2.0">{dependencies}</group>
        </dependencies></metadata></package>"""
    feed.mkdir(exist_ok=True)
    package = feed / f"{name}.{version}.nupkg"
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr(f"{name}.nuspec", manifest)
        for path, data in files.items():
            archive.writestr(path, data)
    return package
