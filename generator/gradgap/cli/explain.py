"""`gradgap explain`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from gradgap.diagnose.explain.question import explain
from gradgap.diagnose.knowledge import Knowledge
from gradgap.report.explain import as_json, as_text


class Format(StrEnum):
    TEXT = "text"
    TABLE = "table"  # the other commands' name for text
    JSON = "json"


def command(
    what: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="WHAT",
            show_default=False,
            help="An op, a function, an error's text, a file holding one, or - for standard input.",
        ),
    ] = None,
    output_format: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    release: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Answer for this recorded release only.")
    ] = None,
) -> None:
    """Say why there is no gradient, and what to do about it.

    For example: Pack, tf.round, K.argmax, error.txt. Put -- before text that starts with a dash.
    """
    knowledge = Knowledge(release=release)
    render = as_json if output_format is Format.JSON else as_text
    sys.stdout.write(render(explain(what or (), knowledge), knowledge))
