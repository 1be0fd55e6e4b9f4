"""One module a suite.

A suite has a one-line docstring, and `run(bench)`, which takes a `harness.bench.Bench`. With
`BY_REQUEST = True` it runs only when named.
"""

import importlib
import pkgutil
from types import ModuleType


def discover() -> dict[str, ModuleType]:
    return {
        module.name: importlib.import_module(f"{__name__}.{module.name}")
        for module in pkgutil.iter_modules(__path__)
    }
