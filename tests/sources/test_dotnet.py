import os

import pytest

from gradgap.errors import GradGapError
from gradgap.sources.dotnet import find_dotnet, sdk_prefix


def install(root, version, sdk=True):
    """The files by which an installation is recognised."""
    (root / "shared/Microsoft.NETCore.App" / version).mkdir(parents=True)
    (root / ("dotnet.exe" if os.name == "nt" else "dotnet")).touch(mode=0o755)
    if sdk:
        (root / "packs/Microsoft.NETCore.App.Ref" / version).mkdir(parents=True)
        (compiler := root / "sdk" / version / "Roslyn/bincore").mkdir(parents=True)
        (compiler / "csc.dll").touch()
    return root


def test_the_newest_sdk_wins_by_number(no_dotnet, tmp_path, monkeypatch):
    for version in ("8.0.15", "10.0.1", "9.0.0"):
        install(tmp_path / "net", version)
    monkeypatch.setenv("DOTNET_ROOT", str(tmp_path / "net"))
    assert find_dotnet(need_sdk=True).target_framework == "net10.0"


def test_a_link_on_the_path_leads_to_its_root(no_dotnet, tmp_path):
    root = install(tmp_path / "net", "8.0.1")
    (tmp_path / "path").mkdir()
    (tmp_path / "path/dotnet").symlink_to(root / "dotnet")
    assert find_dotnet(need_sdk=True).env()["DOTNET_ROOT"] == str(root.resolve())


def test_a_runtime_serves_until_an_sdk_is_needed(no_dotnet, tmp_path, monkeypatch):
    runtime = install(tmp_path / "net", "8.0.1", sdk=False)
    monkeypatch.setenv("DOTNET_ROOT", str(runtime))
    assert find_dotnet(need_sdk=False).root == runtime
    with pytest.raises(GradGapError, match="a runtime but no complete SDK"):
        find_dotnet(need_sdk=True)
    cached = install(sdk_prefix() / "lib/dotnet", "8.0.2")
    assert find_dotnet(need_sdk=True).root == cached


def test_an_old_dotnet_is_named_with_the_cure(no_dotnet, tmp_path, monkeypatch):
    monkeypatch.setenv("DOTNET_ROOT", str(install(tmp_path / "net", "6.0.5")))
    with pytest.raises(GradGapError, match=r"8 or newer; found \.NET 6\.0\.5 .*dotnet-sdk=8"):
        find_dotnet(need_sdk=False)


def test_a_compiled_program_runs(dotnet, tmp_path):
    folder = tmp_path / "C# wörk, new"
    folder.mkdir()
    (folder / "a.cs").write_text("#if LOUD\nSystem.Console.Write(1.5 * 3);\n#endif")
    program = dotnet.compile([folder / "a.cs"], folder / "out/a.dll", [], True, ["-define:LOUD"])
    assert dotnet.run([str(program)], what="the program", timeout=120).stdout == "4.5"


def test_the_compilers_errors_reach_the_user(dotnet, tmp_path):
    (tmp_path / "a.cs").write_text("class A { Nothing n; }")
    with pytest.raises(GradGapError, match=r"a\.cs\(1,11\): error CS0246"):
        dotnet.compile([tmp_path / "a.cs"], tmp_path / "a.dll", [])
