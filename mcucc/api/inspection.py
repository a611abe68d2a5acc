"""`mcucc.inspect`: the report, with what the quantiser knows."""

from __future__ import annotations

from dataclasses import replace
from typing import Unpack

from mcucc.driver.build import loaded, title_of
from mcucc.driver.options import BuildOptions
from mcucc.formats import Source
from mcucc.ir import DType, Model
from mcucc.report import inspection
from mcucc.report.views import Report


def inspect(model: Source | Model, **options: Unpack[BuildOptions]) -> Report:
    """Needs no C compiler. A model that is refused or over budget gives a report too, with `reasons`."""
    chosen, source, model = inspection.options_of(options), model, loaded(model)
    report = replace(inspection.inspect(model, **options), model=title_of(source, chosen.name))
    if not any(
        layer.macs and layer.outputs[0].startswith(str(DType.FLOAT32)) for layer in report.layers if layer.outputs
    ):
        return report
    from mcucc.quantize.savings import cost_in_int8

    return replace(report, quantized=cost_in_int8(model, chosen))
