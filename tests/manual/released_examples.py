"""Runs the programs in examples/ of release 0.2. The checkout's own have their tests in tests/tools."""

import http.client
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from manual import Manual
from sample import Failure, Server
from tutorial import prepare


def expect(found: str, expected: str) -> None:
    if not found or found != expected:
        raise Failure(f"it gives\n{found[:500]}\nin place of\n{expected[:500]}")


class Examples:
    """Each method runs the example of its name."""

    def __init__(self, manual: Manual, server: Server) -> None:
        self.manual, self.server = manual, server

    def rows(self, sql: str, database: str = "shop") -> str:
        return self.server.sql(f"copy ({sql}) to stdout", database)

    def bank_service(self, program: str, folder: Path) -> None:
        self.server.sql(
            "create table account as select i as id, 0::bigint as balance from generate_series(0, 9) i;"
            "create table transfer (id int primary key, source int, target int, amount bigint)"
        )
        told = self.server.run([program, "options=-cdeadlock_timeout=10", "40"], folder)
        done = sorted(int(line.split()[0]) for line in told.splitlines() if line.endswith(" done"))
        expect("".join(f"{each}\n" for each in done), self.rows("select id from transfer order by id"))
        expect(self.rows("select sum(balance) from account"), "0\n")

    def copy_table(self, program: str, folder: Path) -> None:
        self.server.drop("archive")
        self.server.sql("create database archive template sample;\n\\connect archive\ntruncate item")
        self.server.run([program, "dbname=shop", "dbname=archive", "item"], folder)
        expect(self.rows("table item order by id", "archive"), self.rows("table item order by id"))

    def enum_codec(self, program: str, folder: Path) -> None:
        expect(self.server.run([program], folder), "parcel 1: shipped\nparcel 3: unknown\n")

    def etl(self, program: str, folder: Path) -> None:
        self.server.sql(
            "alter table sale add at timestamptz default '2024-03-01 23:00+00', add coupon text,"
            " add price numeric default 1.25;"
            "create table revenue (sale_id bigint, day date, cents bigint, coupon text)"
        )
        self.server.run([program, "", ""], folder)
        expected = "select id, '2024-03-01', quantity * 125, 'none' from sale order by id"
        expect(self.rows("table revenue order by sale_id"), self.rows(expected))

    def http_server(self, program: str, folder: Path) -> None:
        sql = "select * from item where id >= $1 order by id"
        variables = self.server.environment
        with subprocess.Popen([program, "", sql], cwd=folder, env=variables, stdout=subprocess.PIPE) as web:
            try:
                assert web.stdout
                client = http.client.HTTPConnection("127.0.0.1", int(web.stdout.readline()), timeout=120)
                client.request("GET", "/3")
                expect(client.getresponse().read().decode(), self.rows(sql.replace("$1", "3")))
            finally:
                web.kill()

    def minimal_rowdump(self, program: str, folder: Path) -> None:
        sql = "table item order by id"
        expect(self.server.run([program, "", sql], folder), self.rows(sql))

    def nightly(self, program: str, folder: Path) -> None:
        blocks = prepare(self.manual, self.server, folder)
        expect(self.server.run([program, "2024-03-01"], folder), "copied 1440 sales\n")
        last_report = [block.text for block in blocks if block.language == "csv"][-1]
        expect((folder / "report.csv").read_text("utf-8"), last_report)

    def three_modes(self, program: str, folder: Path) -> None:
        expect(
            self.server.run([program], folder),
            "full result: 2 rows, the second is hinge\nsingle row: kept bolt\nzero copy: 9 bytes in 2 rows\n",
        )


def example_faults(manual: Manual, server: Server) -> Iterator[str]:
    sources = sorted(manual.root.glob("examples/*.cpp"))
    if not sources:
        yield "no example found"
    programs = manual.build([f'#include "{source.resolve()}"' for source in sources])
    for source, program in zip(sources, programs, strict=True):
        check: Callable[[str, Path], None] = getattr(Examples(manual, server), source.stem)
        try:
            with server.setting_for("") as folder:
                check(program, folder)
        except Failure as failure:
            yield f"{source}: {failure}"
