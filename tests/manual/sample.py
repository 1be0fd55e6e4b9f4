"""A throw-away server with the databases and files that the manual's examples expect."""

import contextlib
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]

EMPTY_ITEM = "truncate item"
SKU_KEY = "alter table item add sku text unique; update item set sku = id"

# An example that matches a pattern needs this SQL in `shop` first. Patterns serve the released
# manuals too, so one stays as long as any of those needs it.
PREPARATIONS = {
    r"insert into item values \(\$1, \$2(, \$3)?\)\", (7|items)": EMPTY_ITEM,
    r"insert into item \(name\)": f"{EMPTY_ITEM}; alter table item alter id add generated always as identity",
    r"copy_in<[^;]*\"item\"": f"{EMPTY_ITEM}; alter table item alter name drop not null",
    r"the nightly load failed": EMPTY_ITEM,
    r"insert into item select \* from stage": EMPTY_ITEM,
    r"-t item (--reject-file bad.csv )?item.csv": EMPTY_ITEM,
    r"-t item --create item.csv": "drop table item",
    r"-t sale [^\n]*(sale.csv|shop/|\*.parquet)(\s+#.*)?$|load_files\(connect, \"sale\"": "truncate sale",
    r"\bsku\b": SKU_KEY,
    # Release 0.2's page on Arrow fails on its own demo, where a price is a float.
    r"sum\(price\)": "alter table item alter price type numeric",
}

# An example that matches a pattern is not run.
EXCUSES = {
    r"\bhost=|postgres(ql)?://": "it names a host",
    r"wait_for_notification\(30s\)": "it waits for half a minute",
    r"-- parallel": "it needs GNU parallel, and the tests of the programs run it",
}

# Each makes an input that an example names, in the example's folder, from the database `sample`.
INPUTS = {
    r"\bitem\.csv": "rowdump -q -d sample -t item --header -o item.csv",
    r"\bprices\.csv": "rowdump -q -d sample -t item --header -o prices.csv",
    r"\bchanges\.jsonl": "rowdump -q -d sample -t item -o changes.jsonl",
    r"\bitem\.parquet": "rowdump -q -d sample -t item -o item.parquet",
    r"\bsale\.csv(?!\.)": "rowdump -q -d sample -t sale --header -o sale.csv",
    r"\bsale\.csv\.zst": "rowdump -q -d sample -t sale --header -o sale.csv.zst",
    r"\bsku\b": "rowdump -q -d shop -t item --header -o item.csv",
    r"--decimal comma": r"printf 'id;total;sold\n1;2,50;03/04/2024\n' >sale.csv",
    r"\bpenguins\.csv": r"printf 'species,mass\nAdelie,3750\n' >penguins.csv",
    r"\bincoming/$": r"mkdir incoming && printf 'at\n1700000000\n' >incoming/1.csv",
    r"\bincoming/\*\.parquet": "mkdir incoming && rowdump -q -d sample -t sale -o incoming/1.parquet",
    r"rowload .* shop/": "rowdump -q -d sample -t sale -F csv -o shop/",
    r"rowload .* dump/": "rowdump -q -d sample -n public -o dump/",
}

# Each other database that an example names is a copy of `sample`, and then gets this SQL.
OTHER_DATABASES = {"old": "", "prod": "", "stage": "", "archive": "drop table item; truncate sale"}


class Failure(Exception):
    """An example did not do what the manual says."""


def matching(table: dict[str, str], text: str) -> list[str]:
    return [value for pattern, value in table.items() if re.search(pattern, text)]


class Server:
    """It goes away with this process. libpq's variables point only at it."""

    def __init__(self) -> None:
        start = ["bash", str(CHECKOUT / "scripts/lib/postgres.sh"), "start", str(os.getpid()), "jit=off"]
        self.cluster = Path(subprocess.check_output(start, text=True).strip())
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        self.environment |= {
            "PGHOST": str(self.cluster),
            "PGPORT": (self.cluster / "port").read_text().strip(),
            "PGUSER": "postgres",
            "PGDATABASE": "shop",
        }
        demo = (CHECKOUT / "scripts/lib/shop.sql").read_text("utf-8")
        self.sql(demo + (HERE / "sample.sql").read_text("utf-8"), "postgres")
        self.sql("alter database shop rename to sample", "postgres")

    def run(self, command: list[str], folder: Path = HERE, given: str = "", **variables: str) -> str:
        """Gives its standard output. Raises `Failure` unless it succeeds."""
        done = subprocess.run(
            command,
            cwd=folder,
            env=self.environment | variables,
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=300,
        )
        if done.returncode != 0:
            raise Failure(f"{Path(command[0]).name} ended with {done.returncode}: {done.stderr}")
        return done.stdout

    def sql(self, script: str, database: str = "shop") -> str:
        psql = [str(self.cluster / "bin/psql"), "-XqAt", "--set=ON_ERROR_STOP=1", database]
        return self.run(psql, given=script, PGCLIENTENCODING="UTF8")

    def drop(self, *databases: str) -> None:
        self.sql("".join(f"drop database if exists {name} with (force);" for name in databases), "postgres")

    @contextlib.contextmanager
    def setting_for(self, example: str) -> Iterator[Path]:
        """Makes anew the databases and the files that the example names, and gives their folder."""
        named = re.findall(r"(?:dbname=|-d |--from )(\w+)", example)
        databases = {name: sql for name, sql in OTHER_DATABASES.items() if name in named}
        databases["shop"] = ";".join(matching(PREPARATIONS, example))
        self.drop(*databases)
        for name, preparation in databases.items():
            self.sql(f"create database {name} template sample;\n\\connect {name}\n{preparation}", "postgres")
        with tempfile.TemporaryDirectory() as folder:
            for command in matching(INPUTS, example):
                self.run(["bash", "-ec", command], Path(folder))
            yield Path(folder)
