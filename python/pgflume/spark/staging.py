"""The table in which a write's rows wait until all its tasks have succeeded.

It holds Arrow's own bytes, so only the final load converts values. While the write runs, Spark's
driver holds an advisory lock whose key is in the table's name. A table with no such lock is abandoned.
"""

from __future__ import annotations

import contextlib
import itertools
import secrets
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from .. import Connection, Error, connect
from ..parameters import quoted
from .scan import Login

_PREFIX = "pgflume_staging_"
_BLOCK_BYTES = 8 << 20
_KEY = "('x' || pg_catalog.right($1, 16))::bit(64)::pg_catalog.int8"
_TABLES = f"""
select nspname, relname from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = relnamespace
where relname ~ '^{_PREFIX}[0-9a-f]{{16}}$' and relkind = 'r' and relpersistence = 'u'
  and pg_catalog.pg_has_role(relowner, 'usage')"""
_GRANTEES = """
select distinct case grantee when 0 then 'public' else grantee::pg_catalog.regrole::pg_catalog.text end
from pg_catalog.pg_class, pg_catalog.aclexplode(relacl)
where oid = $1::pg_catalog.regclass and grantee <> relowner"""
_NO_TIME_LIMIT = (
    "select pg_catalog.set_config(name, '0', true) from pg_catalog.pg_settings"
    " where name = 'transaction_timeout'"
)


@dataclass(frozen=True)
class Attempt:
    """What one run of a task has staged."""

    id: str
    blocks: int


@dataclass(frozen=True)
class Staging:
    login: Login
    schema: str
    name: str

    @staticmethod
    def new(login: Login, schema: str) -> Staging:
        return Staging(login, schema, _PREFIX + secrets.token_hex(8))

    @property
    def table(self) -> str:
        return f"{quoted(self.schema)}.{quoted(self.name)}"

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Makes the table, keeps others from clearing it, and drops it at the end."""
        with self.login.connect(autocommit=False) as holder, holder.cursor() as cursor:
            # A transaction's lock works behind a pooler. At this level it holds back no vacuum.
            cursor.execute("set transaction isolation level read committed")
            cursor.execute(f"select pg_catalog.pg_advisory_xact_lock({_KEY})", (self.name,)).fetchall()
            cursor.execute(_NO_TIME_LIMIT).fetchall()
            cursor.execute("set local idle_in_transaction_session_timeout = 0")
            with self.login.connect(autocommit=False) as db:
                _clear(db)
                self._create(db)
            try:
                yield
            finally:
                self.drop()

    def _create(self, db: Connection) -> None:
        with db.cursor() as cursor:
            # An unlogged table reaches no standby and no subscriber.
            cursor.execute(f"""create unlogged table {self.table} (attempt pg_catalog.text,
                number bigint, block pg_catalog.bytea, primary key (attempt, number))""")
            # Row security also keeps out those whom a later GRANT ON ALL TABLES would let in.
            cursor.execute(
                f"alter table {self.table} enable row level security, alter block set storage external"
            )
            for (grantee,) in cursor.execute(_GRANTEES, (self.table,)).fetchall():
                cursor.execute(f"revoke all on {self.table} from {grantee}")
        db.commit()

    def drop(self) -> None:
        """A failure here must not change the write's outcome, and a later write clears the table."""
        with contextlib.suppress(Error), self.login.connect(autocommit=False) as db:
            _drop(db, self.table, wait="10s")

    def store(self, batches: Iterable[pa.RecordBatch]) -> Attempt:
        """Each block commits by itself, so that a task which is stuck holds no lock."""
        attempt, count = secrets.token_hex(16), 0
        with self.login.connect() as db, db.cursor() as cursor:
            for count, block in enumerate(_as_blocks(batches), 1):
                row = pa.table({"attempt": [attempt], "number": [count], "block": [block]})
                cursor.adbc_ingest(self.name, row, "append", db_schema_name=self.schema)
        return Attempt(attempt, count)

    def batches_of(self, attempts: Iterable[Attempt], db: Connection) -> Generator[pa.RecordBatch]:
        sql = f"select block from {self.table} where attempt = $1 and number = $2"
        for attempt in attempts:
            for number in range(1, attempt.blocks + 1):
                with db.cursor() as cursor:
                    found = cursor.execute(sql, (attempt.id, number)).fetch_arrow_table()
                db.commit()
                if found.num_rows == 0:
                    raise RuntimeError("staged rows are gone, as after a crash of the server: write again")
                yield from pa.ipc.open_stream(found[0][0].as_buffer())


def _as_blocks(batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    rest = (each for each in batches if each.num_rows > 0)
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    for first in rest:
        block, size = pa.BufferOutputStream(), 0
        with pa.ipc.new_stream(block, first.schema, options=options) as writer:
            for batch in itertools.chain([first], rest):
                writer.write_batch(batch)
                size += batch.nbytes
                if size >= _BLOCK_BYTES:
                    break
        yield block.getvalue().to_pybytes()


def _drop(db: Connection, table: str, wait: str) -> None:
    with db.cursor() as cursor:
        cursor.execute("select pg_catalog.set_config('lock_timeout', $1, true)", (wait,))
        cursor.execute(f"drop table if exists {table}")
    db.commit()


def _clear(db: Connection) -> list[str]:
    dropped = []
    with db.cursor() as cursor:
        for schema, name in cursor.execute(_TABLES).fetchall():
            table = f"{quoted(schema)}.{quoted(name)}"
            # A table that is in use, as by pg_dump, is left for the next time.
            with contextlib.suppress(Error):
                cursor.execute(f"select pg_catalog.pg_try_advisory_xact_lock({_KEY})", (name,))
                if cursor.fetchall()[0][0]:
                    _drop(db, table, wait="1s")
                    dropped.append(table)
            db.rollback()
    return dropped


def clear_staging(uri: str = "", db_kwargs: dict[str, str] | None = None) -> list[str]:
    """Drops the role's staging tables whose Spark driver is gone, and gives their names.

    The arguments are as for `pgflume.connect`. Every write does this too, when it starts.
    """
    with connect(uri, db_kwargs) as db:
        return _clear(db)
