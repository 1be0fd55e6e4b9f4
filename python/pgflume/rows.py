"""Gives a result's rows as tuples."""

from __future__ import annotations

import datetime
import decimal
import uuid
from collections.abc import Callable
from typing import Any

import pyarrow

from ._tuples import make_tuples

Row = tuple[Any, ...]
# The capsules of a batch's schema and array, and its length, which is -1 at a result's end.
Batch = tuple[tuple[object, object], int]

# The module in C++ knows these by their places.
_HELPERS = (
    datetime.date,
    datetime.time,
    datetime.datetime,
    datetime.timezone.utc,  # noqa: UP017
    decimal.Decimal,
    lambda packed: uuid.UUID(None, packed),
)


class Rows:
    def __init__(self) -> None:
        self._capsules: tuple[object, object] = (None, None)
        self._length = self._left = self.taken = 0
        self._failure: Exception | None = None

    def take(self, most: int, next_batch: Callable[[], Batch]) -> list[Row]:
        self._repeat_failure()
        rows: list[Row] = []
        while most > 0:
            if self._left == 0:
                self._capsules, self._length = next_batch()
                if self._length < 0:
                    break
                self._left = self._length
            count = min(self._left, most)
            try:
                rows += make_tuples(self._capsules, self._length - self._left, count, _HELPERS)
            except Exception as failure:
                self._failure = failure
                raise
            self._left -= count
            most -= count
        self.taken += len(rows)
        return rows

    def _repeat_failure(self) -> None:
        """A call that failed has dropped the rows of its earlier batches, so the rest is not the whole."""
        if self._failure is not None:
            raise self._failure

    def take_rest_of_batch(self) -> list[pyarrow.RecordBatch]:
        self._repeat_failure()
        left, self._left = self._left, 0
        return [pyarrow.record_batch(self)[-left:]] if left else []

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._capsules
