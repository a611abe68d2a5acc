"""Compiles trained models to standalone, bit-exact C for microcontrollers.

Each name of the API is imported when it is first used. So the command line can handle Ctrl-C before the slow imports
begin, and a build does not wait for the imports of other commands. A new name goes into both lists below.
"""

import importlib
import sys
import threading
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mcucc.api import build as build
    from mcucc.api import generate as generate
    from mcucc.api.inspection import inspect as inspect
    from mcucc.driver.audio_features import audio_features as audio_features
    from mcucc.driver.build import Build as Build
    from mcucc.driver.camera_features import camera_features as camera_features
    from mcucc.driver.conversion import convert as convert
    from mcucc.driver.job import RunOptions as RunOptions
    from mcucc.driver.options import BuildOptions as BuildOptions
    from mcucc.driver.options import Options as Options
    from mcucc.driver.runner import Results as Results
    from mcucc.driver.runner import Runner as Runner
    from mcucc.driver.runner import run as run
    from mcucc.formats import load as load
    from mcucc.ir import Model as Model
    from mcucc.quantize.quantizer import QuantizeOptions as QuantizeOptions
    from mcucc.quantize.quantizer import quantize as quantize
    from mcucc.quantize.result import Quantized as Quantized
    from mcucc.report.views import Report as Report
    from mcucc.util.errors import BudgetError as BudgetError
    from mcucc.util.errors import McuccError as McuccError
    from mcucc.util.errors import ModelError as ModelError
    from mcucc.util.errors import ToolError as ToolError
    from mcucc.util.errors import UsageError as UsageError
    from mcucc.util.errors import VerificationError as VerificationError
    from mcucc.verify.accuracy.evaluator import evaluate as evaluate
    from mcucc.verify.accuracy.views import Evaluation as Evaluation

_NAMES_BY_MODULE = {
    "api": "build generate",
    "api.inspection": "inspect",
    "driver.audio_features": "audio_features",
    "driver.build": "Build",
    "driver.camera_features": "camera_features",
    "driver.conversion": "convert",
    "driver.job": "RunOptions",
    "driver.options": "BuildOptions Options",
    "driver.runner": "Results Runner run",
    "formats": "load",
    "ir": "Model",
    "quantize.quantizer": "QuantizeOptions quantize",
    "quantize.result": "Quantized",
    "report.views": "Report",
    "util.errors": "BudgetError McuccError ModelError ToolError UsageError VerificationError",
    "verify.accuracy.evaluator": "evaluate",
    "verify.accuracy.views": "Evaluation",
}
_MODULES = {name: f"mcucc.{module}" for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
_IMPORTING = threading.RLock()
"""Two threads that enter one package by different modules could deadlock."""

if not TYPE_CHECKING:
    __all__ = sorted(_MODULES)


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'mcucc' has no attribute {name!r}")
        with _IMPORTING:
            return getattr(importlib.import_module(_MODULES[name]), name)

    def __setattr__(self, name: str, value: object) -> None:
        """Importing a subpackage sets an attribute here, which must not hide a function of the same name."""
        if not (name in _MODULES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_MODULES]


sys.modules[__name__].__class__ = _Package
