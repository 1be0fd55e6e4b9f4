"""A select that is repeated takes one round trip, and gives what its first run would."""

import contextlib
import socket
import threading
from collections.abc import Iterator

import pyarrow as pa

import pgflume
from pooler import pooler
from support import ROOT, DriverTest, eventually, port, psql, uri

TABLE = """
drop table if exists t cascade;
create table t (id int, x float8, s text, j jsonb);
insert into t values (1, 0.1::float8 + 0.2, 'é', '{"a": 1}'), (2, null, null, null), (3, 3, '', '""')
"""


@contextlib.contextmanager
def counting_relay() -> Iterator[tuple[str, list[bytes]]]:
    """Gives a conninfo for one connection, and the list of what its client has sent at each turn."""
    sent: list[bytes] = []

    def pass_on(source: socket.socket, sink: socket.socket, kept: list[bytes]) -> None:
        with contextlib.suppress(OSError):
            while some := source.recv(1 << 16):
                kept.append(some)
                sink.sendall(some)

    def serve() -> None:
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", port())) as server:
            threading.Thread(target=pass_on, args=(server, client, []), daemon=True).start()
            pass_on(client, server, sent)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        own = f"host=127.0.0.1 port={listener.getsockname()[1]} sslmode=disable gssencmode=disable"
        yield f"{uri()} {own}", sent


def fetched(cursor: pgflume.Cursor, sql: str, parameters: object = None) -> tuple[str, str]:
    """As text, in which NaN equals itself."""
    table = cursor.execute(sql, parameters).fetch_arrow_table()
    shown = [pa.array([]) if each.num_chunks == 0 else each.chunk(0) for each in table.columns]
    return table.schema.to_string(), str([each.to_string(window=1000) for each in shown])


class RepeatTest(DriverTest):
    def cursors(self, conninfo: str = "") -> Iterator[pgflume.Cursor]:
        for autocommit in (False, True):
            psql(TABLE)
            with pgflume.connect(conninfo or uri(), autocommit=autocommit) as db, db.cursor() as cursor:
                yield cursor

    def first_run(self, sql: str) -> tuple[str, str]:
        with pgflume.connect(uri()) as db, db.cursor() as cursor:
            return fetched(cursor, sql)

    def test_it_takes_one_round_trip(self) -> None:
        psql(TABLE)
        for autocommit in (False, True):
            with counting_relay() as (conninfo, sent), pgflume.connect(conninfo, autocommit=autocommit) as db:
                cursor = db.cursor()
                for key in (3, 2, 1):
                    sent.clear()
                    plain = cursor.execute(f"select * from t where id = {key} and 'a' < 'b{key}'").fetchone()
                    bound = cursor.execute("select * from t where id = $1", (key,)).fetchone()
                self.assertEqual([plain, bound], [(1, 0.1 + 0.2, "é", '{"a": 1}')] * 2)
                self.assertEqual(len(sent), 2)

    def test_edge_values_are_those_of_a_first_run(self) -> None:
        psql((ROOT / "tests/support/edge-values.sql").read_text())
        columns = psql("""select format('select %I from %s', attname, attrelid::regclass) from pg_attribute
            where attnum > 0 and not attisdropped and attrelid in
              (select oid from pg_class where relnamespace = 'edge'::regnamespace and relkind = 'r')""")
        self.assertGreater(len(columns.splitlines()), 30)

        def outcome(sql: str) -> object:
            try:
                return fetched(self.cursor, sql)
            except pgflume.DataError as refusal:
                return str(refusal)

        for sql in columns.splitlines():
            self.assertEqual(outcome(sql), outcome(sql), sql)

    def test_the_table_may_change(self) -> None:
        changes = [
            "alter table t add a inet default '::1', add b point default point(0.123456789, 1)",
            "alter table t drop a, drop b, alter id type numeric(5, 1)",
            "alter table t rename s to r",
            "drop type if exists m; create type m as enum ('', 'é'); alter table t alter r type m using r::m",
            "alter table t drop r",
            "alter table t add acl aclitem default 'postgres=r/postgres'",
            "alter table t drop acl",
            "delete from t; alter table t add a inet",
        ]
        with pooler(1) as pooled:
            for cursor in (each for conninfo in (uri(), pooled) for each in self.cursors(conninfo)):
                for change in changes:
                    for _ in range(2):
                        fetched(cursor, "select * from t")
                    cursor.connection.commit()
                    psql(change)
                    self.assertEqual(fetched(cursor, "select * from t"), self.first_run("table t"), change)

    def test_a_function_may_change_its_type_and_still_runs_once(self) -> None:
        function = "drop function if exists f; create function f(n int) returns {} language sql return {}"
        psql("create function run(text) returns void language plpgsql as $$begin execute $1; end$$")
        for cursor in self.cursors():
            psql("drop sequence if exists runs; create sequence runs")
            sql = "select nextval('runs'), f(n) from generate_series(1, {}) n"
            psql(function.format("int", "n"))
            self.assertEqual(cursor.execute(sql.format(1)).fetchall(), [(1, 1)])
            cursor.execute("select run($1)", (function.format("inet", "inet '10.0.0.0' + n"),))
            # The rows are more than the connection sends at once.
            rows = cursor.execute(sql.format(20_000)).fetchall()
            for n, row in zip(range(1, 20_001), rows, strict=True):
                self.assertEqual(row, (n + 1, f"10.0.{n >> 8}.{n & 255}"))
            self.assertEqual(cursor.rowcount, 20_000)

    def test_a_default_may_turn_lossy(self) -> None:
        self.addCleanup(psql, "alter system reset all; select pg_reload_conf()")
        for cursor in self.cursors():
            psql("create view v as select x::text from t where id = 1")
            for digits in ("1", "1", "-9", "-9", "1"):
                psql(f"alter system set extra_float_digits = {digits}; select pg_reload_conf()")
                self.assertTrue(eventually(lambda: psql("show extra_float_digits") == digits))  # noqa: B023
                for _ in range(2):
                    self.assertEqual(cursor.execute("select * from v").fetchall(), [(str(0.1 + 0.2),)])
                cursor.connection.commit()

    def test_the_sessions_own_statements_may_change_things(self) -> None:
        psql("alter role postgres set extra_float_digits = -9")
        self.addCleanup(psql, "alter role postgres reset all")
        for cursor in self.cursors():
            cursor.execute("create view v as select x::text from t where id = 1")
            for setting in ("set extra_float_digits = 1", "reset extra_float_digits"):
                cursor.execute(setting)
                for _ in range(2):
                    self.assertEqual(cursor.execute("select * from v").fetchall(), [(str(0.1 + 0.2),)])
            cursor.execute("set extra_float_digits = 1")
            cursor.execute("select * from t")
            cursor.execute("alter table t add acl aclitem default 'postgres=r/postgres'")
            self.assertEqual(cursor.execute("select * from t").fetchone()[-1], "postgres=r/postgres")
