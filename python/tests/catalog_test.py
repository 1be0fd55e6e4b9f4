import adbc_driver_manager as adbc
import pyarrow as pa

from support import DriverTest, psql


class CatalogTest(DriverTest):
    def tables(self, **filters: object) -> list[dict] | None:
        found = self.db.adbc_get_objects(catalog_filter="postgres", db_schema_filter="public", **filters)
        table = found.read_all()
        table.validate(full=True)
        return table.to_pylist()[0]["catalog_db_schemas"][0]["db_schema_tables"]

    def test_info_and_table_types(self) -> None:
        info = self.db.adbc_get_info()
        self.assertEqual((info["vendor_name"], info["driver_name"]), ("PostgreSQL", "pgflume"))
        self.assertEqual(info["vendor_version"], psql("show server_version"))
        self.assertEqual(info["driver_adbc_version"], 1_001_000)
        self.assertIn("view", self.db.adbc_get_table_types())
        self.assertEqual(
            (self.db.adbc_current_catalog, self.db.adbc_current_db_schema), ("postgres", "public")
        )

    def test_objects_at_each_depth(self) -> None:
        psql(
            "create table a (gone int, y int, x serial, primary key (x, y)); alter table a drop gone;"
            "create table b (p int, q int not null default 7, foreign key (q, p) references a);"
            "create view v as table a; comment on column b.p is 'a note'"
        )
        a, b, v = self.tables()
        self.assertEqual([each["table_type"] for each in (a, b, v)], ["table", "table", "view"])
        facts = (
            "column_name",
            "ordinal_position",
            "xdbc_nullable",
            "xdbc_is_autoincrement",
            "xdbc_data_type",
        )
        self.assertEqual(
            [tuple(column[name] for name in facts) for column in a["table_columns"]],
            [("y", 1, 0, False, None), ("x", 2, 0, True, None)],
        )
        self.assertEqual(b["table_columns"][0]["remarks"], "a note")
        (key,) = b["table_constraints"]
        self.assertEqual(
            (key["constraint_type"], key["constraint_column_names"]), ("FOREIGN KEY", ["q", "p"])
        )
        self.assertEqual([each["fk_column_name"] for each in key["constraint_column_usage"]], ["x", "y"])

        (only,) = self.tables(table_name_filter="b%", column_name_filter="q")
        self.assertEqual([each["xdbc_column_def"] for each in only["table_columns"]], ["7"])
        self.assertIsNone(self.tables(depth="tables")[0]["table_columns"])
        self.assertIsNone(self.tables(depth="db_schemas"))
        self.assertEqual(self.db.adbc_get_objects(catalog_filter="none").read_all().num_rows, 0)

    def test_a_tables_schema(self) -> None:
        psql('create table "A b" (n numeric(5, 2), at timestamptz)')
        schema = self.db.adbc_get_table_schema("A b", db_schema_filter="public")
        self.assertEqual(schema.types, [pa.decimal128(5, 2), pa.timestamp("us", "UTC")])
        self.cursor.execute("select 1")
        with self.assertRaisesRegex(adbc.Error, "NOT_FOUND"):
            self.db.adbc_get_table_schema("a b; drop table x")
        self.assertEqual(self.rows("select 2"), [(2,)])
