"""GradGap.Keras and its analyzer, which are the hand-written C# and the recorded findings."""

from gradgap import paths
from gradgap.csharp.layout import wrap
from gradgap.csharp.library import HEADER
from gradgap.csharp.runtime import folder_sources
from gradgap.csharp.templates import render
from gradgap.sources.keras_records import RELEASE, load_calls


def render_keras_projects(links_runtime: bool = False) -> dict[str, dict[str, str]]:
    """Text by relative path, by project."""

    def project(layer: str) -> dict[str, str]:
        name, links = f"GradGap.{layer}.csproj", {layer: ""} if links_runtime else {}
        copied = {} if links_runtime else folder_sources(paths.RUNTIME / layer)
        files = {path: HEADER + text for path, text in copied.items()}
        return {**files, name: render(f"{name}.j2", release=RELEASE, links=links)}

    header, _, findings = render("findings.cs.j2", calls=load_calls()).partition("\n")
    return {
        "GradGap.Keras": project("Keras"),
        "GradGap.Analyzer": {**project("Analyzer"), "Findings.cs": "\n".join([header, *wrap(findings)])},
    }
