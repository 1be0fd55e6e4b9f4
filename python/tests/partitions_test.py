import subprocess
import sys

import adbc_driver_manager as adbc

import pgflume
from support import DriverTest, eventually, open_transactions, psql, uri

READER = """
import sys, pgflume
with pgflume.connect(sys.argv[1]) as db, db.cursor() as cursor:
    for descriptor in sys.argv[2:]:
        cursor.adbc_read_partition(bytes.fromhex(descriptor))
        print(*cursor.fetch_arrow_table()["n"].to_pylist())
"""


class PartitionTest(DriverTest):
    def setUp(self) -> None:
        super().setUp()
        psql('create table "T" as select generate_series(1, 50000) as n')
        self.db = self.enter(pgflume.connect(uri() + " password=hunter2"))
        self.cursor = self.enter(self.db.cursor())

    def read_elsewhere(self, descriptors: list[bytes]) -> list[list[int]]:
        self.assertFalse(any(b"hunter2" in each for each in descriptors))
        command = [sys.executable, "-c", READER, uri(), *(each.hex() for each in descriptors)]
        return [list(map(int, line.split())) for line in subprocess.check_output(command).splitlines()]

    def test_a_table_is_read_once_as_of_one_moment(self) -> None:
        self.cursor.adbc_statement.set_options(**{"pgflume.partitions": "3"})
        descriptors, schema = self.cursor.adbc_execute_partitions('SELECT * FROM public . "T";')
        self.assertEqual(schema.names, ["n"])
        psql('update "T" set n = -n; vacuum "T"')
        parts = self.read_elsewhere(descriptors)
        self.assertEqual([bool(each) for each in parts], [True] * 3)
        self.assertEqual(sorted(sum(parts, [])), list(range(1, 50001)))

        self.cursor.close()
        self.assertTrue(eventually(lambda: open_transactions() == 0))
        with self.db.cursor() as late, self.assertRaisesRegex(adbc.Error, "snapshot"):
            late.adbc_read_partition(descriptors[0])

    def test_a_query_is_split_by_a_key(self) -> None:
        psql('create schema if not exists s; alter table "T" set schema s')
        self.addCleanup(psql, "drop schema s cascade")
        self.addCleanup(self.cursor.close)
        self.db.adbc_current_db_schema = "s"
        query = 'select nullif(n, 10) as key, n from "T" where n % $1 = 0'
        self.assertEqual(len(self.cursor.adbc_execute_partitions(query, (10,))[0]), 1)
        self.cursor.adbc_statement.set_options(**{"pgflume.partition.split_by": "key"})
        parts = self.read_elsewhere(self.cursor.adbc_execute_partitions(query, (10,))[0])
        self.assertEqual([bool(each) for each in parts], [True] * 8)
        self.assertEqual(sorted(sum(parts, [])), list(range(10, 50001, 10)))

    def test_the_sessions_settings_hold_for_the_readers(self) -> None:
        psql("""create view own as select n from "T" where n = current_setting('app.tenant', true)::int""")
        self.cursor.executescript("set app.tenant = 7; set datestyle = 'ISO, DMY'; set app.more = 100")
        query = "select n + current_setting('app.more')::int + extract(day from '01/02/2020'::date)::int"
        descriptors = self.cursor.adbc_execute_partitions(f"{query} as n from own")[0]
        self.assertEqual(self.read_elsewhere(descriptors), [[108]])

    def test_a_table_that_others_cannot_read_is_refused(self) -> None:
        for change, reason in (('create temp table "T" ()', "temporary"), ('truncate "T"', "commit first")):
            self.cursor.execute(change)
            with self.assertRaisesRegex(adbc.ProgrammingError, reason):
                self.cursor.adbc_execute_partitions('table "T"')
            self.db.rollback()

    def test_what_is_no_partition_is_refused(self) -> None:
        with self.assertRaisesRegex(adbc.ProgrammingError, "writes nothing"):
            self.cursor.adbc_execute_partitions('delete from "T" returning n')
        whole = self.cursor.adbc_execute_partitions('table "T"')[0][0]
        for size in range(1, len(whole)):
            with self.assertRaises(adbc.ProgrammingError):
                self.cursor.adbc_read_partition(whole[:size])
