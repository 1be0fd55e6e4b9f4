"""The lake of docs/recipes.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

from support import ROOT, ROWDUMP, DumpTest, environment, psql


class RecipeTest(DumpTest):
    def test_a_lake_is_filled_read_and_loaded_back(self) -> None:
        psql("create database prod; create database warehouse")
        psql(
            "create table item (id serial primary key, price numeric(8, 2), tags text[]);"
            "create table sale (item int references item, at timestamptz);"
            "insert into item (price, tags) values (1.10, '{a,NULL}');"
            "insert into sale select 1, now() from generate_series(1, 500)",
            PGDATABASE="prod",
        )
        section = (ROOT / "docs/recipes.md").read_text().split("\n## Fill a lake\n")[1]
        script = "".join(re.findall(r"```sh\n(.*?)```", section.split("\n## ")[0], re.S))
        folders = [str(Path(ROWDUMP).parent), str(Path(sys.executable).parent), os.environ["PATH"]]
        done = subprocess.run(
            ["bash", "-euc", script],
            cwd=self.folder,
            env=environment(PATH=":".join(folders)),
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stdout, "(500, 2)\n(500,)\n")
        self.assertIn("2 tables compared: no difference", done.stderr)
