"""Restores from NuGet each recorded release that the cache lacks, and Keras for the one that has it."""

import sys

from gradgap.errors import GradGapError
from gradgap.sources import nuget, records
from gradgap.sources.binding import locate_binding, with_keras
from gradgap.sources.versions import version_key


def restore(version: str) -> str:
    binding = with_keras(locate_binding(version))
    has_keras = binding.dll.with_name(nuget.KERAS_DLL).is_file()
    if version in nuget.KERAS_RELEASES and not has_keras:
        raise GradGapError(
            f"your own build in {binding.dll.parent} has no {nuget.KERAS_DLL}. "
            "Put that and its dependencies there, or move the folder away to restore both from NuGet."
        )
    return f"TensorFlow.NET {version}{' with Keras' if has_keras else ''}: {binding.origin}."


def main() -> None:
    versions = [each.identity.version for each in records.load_bindings()]
    try:
        # The newest matters most, and a NuGet that is out of reach is asked only once.
        for version in sorted(versions, key=version_key, reverse=True):
            print(restore(version), flush=True)
    except (GradGapError, OSError) as error:
        print(f"gradgap: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
