"""What a model takes on a chip, before and after quantising."""

from __future__ import annotations

from dataclasses import replace

from mcucc.driver.compiler import choose_signature, compile_model
from mcucc.driver.options import Options
from mcucc.ir import Model
from mcucc.report.gather import as_in_file, with_program
from mcucc.report.value import Cost


def cost_of(model: Model, options: Options) -> Cost:
    """A board sets the CPU and its clock, but no budget."""
    options = replace(options, board=None, tune=options.tune or options.board, max_ram=None, max_flash=None)
    signature = choose_signature(model, options.signature)
    report = as_in_file("", signature, options, cpu_is_assumed=False)
    report = with_program(report, signature.graph, compile_model(model, options), options.target)
    weights, code, ram = report.weight_bytes or 0, report.estimated_code_bytes or 0, report.ram_bytes or 0
    return Cost(weights, code, ram, report.estimated_cycles, report.estimated_ms)
