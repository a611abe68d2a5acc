"""A file for each family of operators. Importing one enters its operators in `OPERATORS`."""

import importlib
import pkgutil

from mcucc.ops.core.operator import OPERATORS, Operator

for _family in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_family.name)

__all__ = ["OPERATORS", "Operator"]
