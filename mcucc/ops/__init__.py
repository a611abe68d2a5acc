"""A file for each family of operators. Importing one enters its operators in `OPERATORS`."""

import importlib
import pkgutil

from mcucc.ops.operator import OPERATORS, Operator, Unsupported

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")

__all__ = ["OPERATORS", "Operator", "Unsupported"]
