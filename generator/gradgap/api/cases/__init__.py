"""The cases of `gradgap parity --api`. Every module here is loaded; builder.py is the manual."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from functools import cache

from gradgap.api.cases.builder import ROWS, Row
from gradgap.model.api_case import ApiCase


@cache
def all_rows() -> Mapping[str, Sequence[Row]]:
    """By the name that a row was filed under, which may be an alias."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return ROWS


def cases_for(names: Sequence[str], seed: int = 0) -> list[ApiCase]:
    """Of the function with these names. Another seed gives the same cases with other sizes and values."""
    rows = [row for name in names for row in all_rows().get(name, ())]
    # Sorted, so that the order does not depend on which module was imported first.
    return [case for row in sorted(rows, key=lambda row: row.name) for case in row.cases(names[0], seed)]
