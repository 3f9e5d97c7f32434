"""The records in op_defs/api/bindings/: what each release's own wrappers do."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from gradgap import paths
from gradgap.errors import GradGapError
from gradgap.model.registry import BindingIdentity
from gradgap.model.wrappers import Condition, Fault, Harm, Wrapper, WrapperAudit
from gradgap.sources.record_file import read_record, well_formed, write_record
from gradgap.sources.versions import normal_version, version_key

_FOLDER = "api/bindings"


def audited_releases(root: Path = paths.RECORDS) -> list[str]:
    """Oldest first."""
    return sorted((path.stem for path in (root / _FOLDER).glob("[!.]*.json")), key=version_key)


def load_wrappers(release: str | None = None, root: Path = paths.RECORDS) -> WrapperAudit:
    """Of the newest release unless one is named."""
    releases = audited_releases(root)
    wanted = next(reversed(releases), "") if release is None else normal_version(release.strip())
    if wanted not in releases:
        raise GradGapError(
            f"the wrappers of {'no release are' if release is None else f'release {release!r} are not'} "
            f"recorded. The records hold {', '.join(releases) or 'none'}; "
            "measure any other with `gradgap parity --api --stock --binding BINDING`."
        )
    path = root / _FOLDER / f"{wanted}.json"
    record = read_record(path)
    with well_formed(path):
        faults: dict[str, list[Fault]] = {name: [] for name in record["wrappers"]}
        for row in record["faults"]:
            faults[row.pop("wrapper")].append(_fault(**row))
        return WrapperAudit(
            BindingIdentity(**record["binding"]),
            record["tensorflow"],
            {name: tuple(aliases) for name, aliases in record["functions"].items()},
            tuple(
                Wrapper(name, **row, faults=tuple(faults[name])) for name, row in record["wrappers"].items()
            ),
        )


def _fault(kind: str, when: list[list[list[str]]], errors: list[str], **fields: Any) -> Fault:
    conditions = tuple(
        tuple(Condition(parameter, test, tuple(values)) for parameter, test, *values in each) for each in when
    )
    return Fault(Harm(kind), when=conditions, errors=tuple(errors), **fields)


def save_wrappers(audit: WrapperAudit, root: Path = paths.RECORDS) -> bool:
    if audit.binding.version in audited_releases(root) and _is_recorded(audit, root):
        return False
    fields = {
        "source": "gradgap parity --api --stock",
        "binding": asdict(audit.binding),
        "tensorflow": audit.tensorflow,
        "functions": dict(audit.functions),
        "wrappers": {
            each.name: {key: value for key, value in vars(each).items() if key not in ("name", "faults")}
            for each in audit.wrappers
        },
        "faults": [
            {
                "wrapper": wrapper.name,
                **vars(fault),
                "when": [[[c.parameter, c.test, *c.values] for c in each] for each in fault.when],
            }
            for wrapper in audit.wrappers
            for fault in wrapper.faults
        ],
    }
    return write_record(root / _FOLDER / f"{audit.binding.version}.json", fields)


def _is_recorded(audit: WrapperAudit, root: Path) -> bool:
    """The same source built on another machine has another hash, and must leave the tree clean."""
    try:
        old = load_wrappers(audit.binding.version, root)
    except GradGapError:
        return False
    return replace(old, binding=replace(old.binding, sha256=audit.binding.sha256)) == audit
