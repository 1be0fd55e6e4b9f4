import adbc_driver_manager as adbc
import pandas
import polars
import pyarrow as pa

import pgflume
from support import ROOT, DriverTest, psql, uri

ROWS = pa.table({"Id": [1, 2], 'odd "name"': ["a", None]})


class IngestTest(DriverTest):
    def test_slices_of_plain_columns_keep_their_values(self) -> None:
        psql("create table t (n serial, a int4, b int8, c real, d float8, e uuid, f text, g text, h text)")
        makers = [
            (pa.int32(), lambda n: -(2**31) + n),
            (pa.int64(), lambda n: 2**63 - 1 - n),
            (pa.float32(), lambda n: -n / 4),
            (pa.float64(), lambda n: 1 / n),
            (pa.binary(16), lambda n: n.to_bytes(16, "big")),
            (pa.string(), lambda n: "é" * (n % 40)),
            (pa.large_string(), str),
            (pa.string(), lambda _: ""),
        ]
        columns = [
            pa.array([None if n % (at + 2) == 0 else make(n) for n in range(1000)], kind)
            for at, (kind, make) in enumerate(makers)
        ]
        given = pa.table(columns, list("abcdefgh")).slice(3, 900)
        self.cursor.adbc_ingest("t", given, "append")
        found = self.rows("select a, b, c, d, uuid_send(e), f, g, h from t order by n")
        self.assertEqual(found, [tuple(row.values()) for row in given.to_pylist()])
        with self.assertRaisesRegex(adbc.DataError, "out of the column's range"):
            self.cursor.adbc_ingest("t", pa.table({"a": pa.array([2**31], pa.uint32())}), "append")

    def test_the_four_modes(self) -> None:
        def ingest(mode: str, rows: pa.Table = ROWS) -> int:
            self.assertEqual(self.cursor.adbc_ingest("My table", rows, mode), rows.num_rows)
            return self.rows('select count("Id") from "My table"')[0][0]

        def refuse(message: str, mode: str, rows: pa.Table = ROWS) -> None:
            self.db.commit()
            with self.assertRaisesRegex(adbc.Error, message):
                ingest(mode, rows)
            with self.assertRaisesRegex(adbc.ProgrammingError, "rolled back"):
                self.db.commit()

        refuse("NOT_FOUND", "append")
        self.assertEqual(ingest("create_append"), 2)
        refuse("ALREADY_EXISTS", "create")
        self.assertEqual([ingest("append"), ingest("create_append"), ingest("replace")], [4, 6, 2])
        refuse("INVALID_ARGUMENT.*other", "append", pa.table({"other": [1]}))
        refuse("row 2", "replace", pa.table({"Id": ["a", "\0"]}))
        self.assertEqual(psql('table "My table"'), "1|a\n2|")
        self.assertEqual(self.db.adbc_get_table_schema("My table").names, ROWS.schema.names)

    def test_a_temporary_table_and_its_namesakes_stay_apart(self) -> None:
        self.cursor.execute('create schema "Other"')
        self.cursor.adbc_ingest("t", ROWS.to_batches()[0], temporary=True)
        self.cursor.adbc_ingest("t", ROWS.slice(0, 1))
        self.cursor.adbc_ingest("t", ROWS, "append", temporary=True)
        self.cursor.adbc_ingest("t", ROWS.slice(0, 0), db_schema_name="Other", catalog_name="postgres")
        self.cursor.adbc_ingest("t", ROWS.slice(0, 1), "replace")
        counts = [
            self.rows(f"select count(*) from {schema}.t") for schema in ("pg_temp", "public", '"Other"')
        ]
        self.assertEqual(counts, [[(4,)], [(1,)], [(0,)]])

    def test_a_name_that_the_server_would_cut_is_refused(self) -> None:
        self.cursor.adbc_ingest("t" * 63, pa.table({"c" * 63: [1]}))
        self.db.commit()
        for table, column in (("t" * 64, "c"), ("t", "é" * 32)):
            with self.assertRaisesRegex(adbc.ProgrammingError, "63 bytes"):
                self.cursor.adbc_ingest(table, pa.table({column: [2]}), "replace")
            self.db.rollback()
        self.assertEqual(self.rows("table " + "t" * 63), [(1,)])

    def test_the_servers_refusal_names_its_row(self) -> None:
        psql('create table t ("Id" int primary key, "odd ""name""" text); insert into t values (2)')
        with self.assertRaisesRegex(adbc.IntegrityError, "row 2") as caught:
            self.cursor.adbc_ingest("t", ROWS, "append")
        self.assertEqual(caught.exception.sqlstate, "23505")
        self.db.rollback()
        self.assertEqual(self.rows("select count(*) from t"), [(1,)])

    def test_edge_values_come_back_the_same(self) -> None:
        psql((ROOT / "tests/support/edge-values.sql").read_text())
        for name in ("ints", "floats"):
            self.cursor.execute(f"table edge.{name}")
            self.cursor.adbc_ingest(name, self.cursor.fetch_record_batch())
            self.db.commit()
            self.assertEqual(psql(f"table {name}"), psql(f"table edge.{name}"))

    def test_an_upsert_goes_by_a_key_and_gives_its_counts(self) -> None:
        key = 'The, "key"'
        psql('create table t (id serial primary key, "The, ""key""" text unique, n int, kept text)')
        for make in (pa.table, pandas.DataFrame, polars.DataFrame):
            self.cursor.execute("truncate t")
            self.cursor.execute("insert into t values (-1, 'a', 1, 'x'), (-2, 'b', 2, 'y')")
            counts = self.db.upsert("t", make({key: ["a", "b", "c", "d"], "n": [1, 5, 6, 7]}), key)
            self.assertEqual(counts, pgflume.UpsertCounts(inserted=2, updated=1, unchanged=1, skipped=0))
            counts = self.db.upsert("t", make({key: ["a", "e"], "n": [9, 8]}), [key], on_conflict="skip")
            self.assertEqual(counts, pgflume.UpsertCounts(inserted=1, updated=0, unchanged=0, skipped=1))
            self.assertEqual(self.db.upsert("t", make({"id": [-1], "n": [0]})).updated, 1)
            self.db.commit()
            self.assertEqual(
                psql("select n, kept from t order by n").split(), ["0|x", "5|y", "6|", "7|", "8|"]
            )

        for cause, options in [("unique", {"key": "n"}), ("on_conflict", {"on_conflict": "merge"})]:
            with self.assertRaisesRegex(pgflume.ProgrammingError, cause):
                self.db.upsert("t", pa.table({"n": [1]}), **options)
            self.db.rollback()
        for names in ("a b", "a,", ",a", "'a'"):
            with self.assertRaisesRegex(pgflume.ProgrammingError, "list of names"):
                self.cursor.adbc_statement.set_options(**{"pgflume.ingest.key": names})

    def test_integers_beside_a_null_come_back_from_pandas_exactly(self) -> None:
        psql(f"""create table t (id int primary key, n bigint, many bigint[]);
            insert into t values (1, {2**53 + 1}, array[{2**53 + 1}, null]), (2, null, null)""")
        for frame in (self.cursor.execute("table t").fetch_df(), pgflume.read(uri(), "t").read_pandas()):
            self.assertEqual(str(frame["n"].dtype), "Int64")
            self.assertEqual(self.db.upsert("t", frame).unchanged, 2)

    def test_the_advice_on_a_filtered_frames_index_suits_an_upsert(self) -> None:
        psql("create table t (id int primary key)")
        frame = pandas.DataFrame({"id": [1, 2, 3]}).query("id != 2")
        with self.assertRaisesRegex(pgflume.ProgrammingError, r"reset_index\(drop=True\)"):
            self.db.upsert("t", frame)
        self.db.rollback()
        self.assertEqual(self.db.upsert("t", frame.reset_index(drop=True)).inserted, 2)

    def test_an_ingests_truncation_reaches_no_other_table(self) -> None:
        psql("create table a as select 1 as n; create table b as table a")
        self.cursor.adbc_statement.set_options(**{"pgflume.ingest.truncate": "true"})
        for table in "ab":
            self.cursor.adbc_ingest(table, pa.table({"n": [2]}), "append")
        self.assertEqual((self.rows("table a"), self.rows("table b")), ([(2,)], [(1,), (2,)]))

    def test_a_truncation_spares_the_rows_of_later_ingests(self) -> None:
        psql("create table a as select 1 as n")
        self.cursor.adbc_statement.set_options(**{"pgflume.ingest.truncate": "true"})
        for n in (2, 3):
            self.cursor.adbc_ingest("a", pa.table({"n": [n]}), "append")
        self.assertEqual(self.rows("select n from a order by n"), [(2,), (3,)])

    def test_a_failing_producer_loads_nothing(self) -> None:
        def batches():  # noqa: ANN202
            yield ROWS.to_batches()[0]
            raise ValueError("out of luck")

        with self.assertRaisesRegex(adbc.DataError, "out of luck"):
            self.cursor.adbc_ingest("t", pa.RecordBatchReader.from_batches(ROWS.schema, batches()))
        self.db.rollback()
        self.assertEqual(self.rows("select to_regclass('t')::text"), [(None,)])
