"""Words the advice on a value that needs a cast."""

from __future__ import annotations

import os
from collections.abc import Callable

from adbc_driver_manager import Error


def with_cast_advice(failure: Error, advice_for: Callable[[str], str]) -> str:
    """The driver's own message may advise a statement option, which not every caller can set."""
    details = {os.fsdecode(key): value.decode(errors="replace") for key, value in failure.details}
    column = details.get("pgflume.column_to_cast")
    return str(failure) if column is None else f"{details['pgflume.cause']}: {advice_for(column)}"
