"""Gives a result as a frame of pandas, with every integer exact."""

from __future__ import annotations

from typing import Any

import pyarrow


def as_frame(table: pyarrow.Table, **options: Any) -> Any:  # noqa: ANN401
    """By itself, pyarrow makes floats of integers that have a NULL among them, which rounds large ones."""
    import pandas  # The package works without it.

    nullable = {
        pyarrow.int16(): pandas.Int16Dtype(),
        pyarrow.int32(): pandas.Int32Dtype(),
        pyarrow.int64(): pandas.Int64Dtype(),
        pyarrow.uint32(): pandas.UInt32Dtype(),
    }
    # The second option is for the integers in arrays and structs.
    return table.to_pandas(**{"types_mapper": nullable.get, "integer_object_nulls": True} | options)
