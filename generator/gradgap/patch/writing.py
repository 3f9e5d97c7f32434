"""Writes several files: all of them or none."""

import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from gradgap.errors import GradGapError


def write_all(files: Mapping[Path, bytes]) -> None:
    targets = {path.resolve(): data for path, data in files.items()}  # a link stays a link
    for path in targets:
        _check_writable(path)
    backups = []
    try:
        # Each step notes how to take it back, for an error or an interrupt.
        with ExitStack() as undo:
            drafts = {}
            for path, data in targets.items():
                drafts[path] = _draft(path, data, undo)
            for path, draft in drafts.items():
                if path.exists():
                    backups.append(backup := draft.with_suffix(".old"))
                    undo.callback(_restore, backup, path)
                    path.replace(backup)
                else:
                    undo.callback(path.unlink, missing_ok=True)
                draft.replace(path)
            undo.pop_all()
    except OSError as error:
        raise GradGapError(f"cannot write {path}: {error.strerror or error}. Nothing was changed.") from error
    for backup in backups:
        backup.unlink()


def _check_writable(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise GradGapError(f"cannot write {path}: it is not a file. Nothing was changed.")
    # Renaming over a read-only file would succeed, and root may write to anything.
    if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise GradGapError(f"cannot write {path}: it is read-only. Nothing was changed.")


def _draft(path: Path, data: bytes, undo: ExitStack) -> Path:
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(folder.rmdir)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    undo.callback(draft.unlink, missing_ok=True)
    draft.write_bytes(data)
    if path.exists():
        shutil.copymode(path, draft)
    return draft


def _restore(backup: Path, path: Path) -> None:
    if backup.exists():
        backup.replace(path)
