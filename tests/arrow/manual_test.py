"""The manual's commands that need the Arrow module, on the database of scripts/demo."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from support import ROOT, ROWDUMP


class ManualTest(unittest.TestCase):
    def test_its_commands_run(self) -> None:
        command = [sys.executable, "-B", str(ROOT / "tests/manual/run.py"), str(ROOT), "arrow"]
        variables = os.environ | {"PATH": f"{Path(ROWDUMP).parent}:{os.environ['PATH']}"}
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
