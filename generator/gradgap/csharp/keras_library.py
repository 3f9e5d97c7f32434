"""GradGap.Keras and its analyzer, which are the hand-written C# and the recorded findings."""

from gradgap import paths
from gradgap.csharp.layout import wrap
from gradgap.csharp.library import HEADER
from gradgap.csharp.runtime import folder_sources
from gradgap.csharp.templates import render
from gradgap.model.wrappers import WARNINGS
from gradgap.sources.keras_records import RELEASE, WrongCall, load_calls
from gradgap.sources.wrapper_records import load_wrappers


def render_keras_projects(links_runtime: bool = False) -> dict[str, dict[str, str]]:
    """Text by relative path, by project."""

    def project(layer: str) -> dict[str, str]:
        name, links = f"GradGap.{layer}.csproj", {layer: ""} if links_runtime else {}
        copied = {} if links_runtime else folder_sources(paths.RUNTIME / layer)
        files = {path: HEADER + text for path, text in copied.items()}
        return {**files, name: render(f"{name}.j2", release=RELEASE, links=links)}

    return {
        "GradGap.Keras": project("Keras"),
        "GradGap.Analyzer": {**project("Analyzer"), "Findings.cs": _findings()},
    }


def _findings() -> str:
    """Those written by hand come first, as they name the cause. Each goes with its function in GradGap.TF."""
    by_hand = load_calls()
    calls = [(call, call.subject.partition("tf.")[2]) for call in by_hand]
    calls += [
        (
            WrongCall(fault.kind.warning, each.name, (each.member,), fault.when, each.sentence(fault), ""),
            each.replacement.removeprefix("GradGap.TF."),
        )
        for each in load_wrappers().wrappers
        for fault in each.faults
        if fault.when
    ]
    titles = {call.id: call.problem for call in by_hand}
    titles |= {id_: f"A function of TensorFlow.NET {harm}." for id_, harm in WARNINGS.items()}
    header, _, findings = render("findings.cs.j2", calls=calls, titles=titles).partition("\n")
    return "\n".join([header, *wrap(findings)])
