"""A file for each family of ONNX operators. Importing one enters its operators in `READERS`."""

import importlib
import pkgutil

from mcucc.formats.onnx.table import READERS

for _family in pkgutil.iter_modules(__path__, f"{__name__}."):
    importlib.import_module(_family.name)

__all__ = ["READERS"]
