"""A directory of Parquet has a folder for each table, which other tools open by its path."""

import json
import shutil
import subprocess
import time
from pathlib import Path

import duckdb  # type: ignore[import]
import pandas as pd  # type: ignore[import]
import polars as pl  # type: ignore[import]
import pyarrow.parquet as pq  # type: ignore[import]

from loading import LoadTest, renew, rows
from support import ROWDUMP, environment, psql, snapshot


def setUpModule() -> None:
    psql(
        "create schema lake; create table lake.bare (i int);"
        "create table lake.sale as select i, md5(i::text) m from generate_series(1, 20000) i;"
        'create table lake."Sale" as select -1 i; create table lake."a=b/*é" as select -2 i;'
        "create schema manifest; create table manifest.json as select -3 i;"
        "create view lake.broken as select 1 / (2 - i) i from generate_series(1, 2) i;"
        "create view lake.slow as select 1 i from pg_sleep(60)"
    )


def read_by_all(folder: Path) -> list[list[int]]:
    return [
        pq.read_table(folder)["i"].to_pylist(),
        pd.read_parquet(folder)["i"].tolist(),
        pl.read_parquet(folder)["i"].to_list(),
        [row[0] for row in duckdb.read_parquet(str(folder)).fetchall()],
    ]


def entries(directory: Path) -> list[str]:
    return sorted(path.name for path in directory.iterdir())


class Folders(LoadTest):
    def test_four_readers_open_each_table(self) -> None:
        lake = self.dump("lake/", "-n", "lake", "-n", "manifest", "-F", "parquet", "--max-file-size", "30kB")
        expected = {
            "lake.Sale": [-1],
            "lake.a_b__é": [-2],
            "lake.bare": [],
            "lake.sale~4": list(range(1, 20001)),
            "manifest.json~5": [-3],
        }
        self.assertEqual(entries(lake), sorted([*expected, "manifest.json"]))
        for name, numbers in expected.items():
            self.assertEqual(read_by_all(lake / name), [numbers] * 4, name)
        for source in (["--from-table", "lake.sale", str(lake)], [f"{lake}/lake.sale~4"]):
            renew("i int, m text")
            self.load(*source)
            self.assertEqual(rows("select * from t order by i"), rows("table lake.sale"))

    def test_parts_stay_within_their_size(self) -> None:
        for kind in ("parquet", "arrow", "arrows"):
            directory = self.dump(f"{kind}/", "-t", "lake.sale", "-F", kind, "-j2", "--max-file-size=100kB")
            parts = json.loads((directory / "manifest.json").read_text())["tables"][0]["parts"]
            sizes = [(directory / part["file"]).stat().st_size for part in parts]
            self.assertLessEqual(max(sizes), 100_000)
            self.assertGreater(sum(sizes) / len(sizes), 50_000)
            self.assertEqual(sum(part["rows"] for part in parts), 20000)

    def test_a_folder_loads_only_with_all_its_shares(self) -> None:
        renew("i int, m text")
        with snapshot("lake.sale") as held:
            flags = ["-t", "lake.sale", "-F", "parquet", "--snapshot", held, "--part"]
            folder = self.dump("sale/", *flags, "1/2") / "lake.sale"
            self.load_nothing("not finished", folder)
            self.dump("sale/", *flags, "2/2")
        self.assertEqual([sorted(each) for each in read_by_all(folder)], [list(range(1, 20001))] * 4)
        self.load(folder)
        self.load(shutil.move(folder, self.folder))
        self.assertEqual(rows("select count(*) from t"), ["40000"])

    def test_a_folder_may_be_a_link(self) -> None:
        renew("i int, m text")
        directory = self.dump("sale/", "-t", "lake.sale", "-F", "parquet")
        links = self.folder / "links"
        links.mkdir()
        (links / "lake.sale").symlink_to(directory / "lake.sale")
        shutil.copy(directory / "manifest.json", links)
        self.load(links)
        self.assertEqual(rows("select count(*) from t"), ["20000"])

    def test_a_failure_leaves_no_folder(self) -> None:
        self.refuse("division by zero", "lake/", "-t", "lake.sale", "-t", "lake.broken", "-F", "parquet")
        self.assertEqual(entries(self.folder / "lake"), [])

    def test_a_killed_export_is_cleared(self) -> None:
        lake = self.folder / "lake"
        command = [ROWDUMP, "-q", "-t", "lake.sale", "-t", "lake.slow", "-F", "parquet", "-o", f"{lake}/"]
        with subprocess.Popen(command, env=environment()) as killed:
            while killed.poll() is None and not any(lake.glob("lake.sale/*")):
                time.sleep(0.01)
            killed.kill()
        renew("i int, m text")
        self.load_nothing("not a finished export", lake / "lake.sale")
        (lake / "lake.sale/mine.txt").touch()
        self.refuse("not of this export", "lake/", "-t", "lake.bare", "-F", "parquet")
        (lake / "lake.sale/mine.txt").unlink()
        self.dump("lake/", "-t", "lake.bare", "-F", "parquet")
        self.assertEqual(entries(lake), ["lake.bare", "manifest.json"])
