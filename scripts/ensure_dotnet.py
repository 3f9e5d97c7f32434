"""Makes sure of a .NET SDK: an installed one, else conda-forge's, else says what to install."""

import argparse
import os
import shutil
import subprocess
import sys

from gradgap.errors import GradGapError
from gradgap.sources.binding import cached_versions
from gradgap.sources.dotnet import find_dotnet, sdk_prefix

SDK = "dotnet-sdk=8.0.408"


def find_installer() -> str | None:
    # An activated conda is a shell function, which only these variables reveal.
    names = ("micromamba", "mamba", "conda", os.environ.get("MAMBA_EXE"), os.environ.get("CONDA_EXE"))
    return next((found for name in names if name and (found := shutil.which(name))), None)


def ensure(need_sdk: bool) -> None:
    try:
        find_dotnet(need_sdk)
    except GradGapError:
        installer = find_installer()
        if installer is None:
            raise
        print(f"No .NET SDK found. Installing conda-forge's {SDK} in {sdk_prefix()}.", flush=True)
        channel = ("--override-channels", "--channel", "conda-forge")
        subprocess.run([installer, "create", "--yes", "--quiet", "--prefix", sdk_prefix(), *channel, SDK])
        find_dotnet(need_sdk)  # after a failed install, this says what to do by hand


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to-record", action="store_true", help="only if there is a cached binding to read")
    to_record = parser.parse_args().to_record
    try:
        if not to_record or cached_versions():
            ensure(need_sdk=not to_record)
    except GradGapError as error:
        print(f"gradgap: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
