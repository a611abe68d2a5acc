"""Compiles a model in order to report on it."""

from __future__ import annotations

from dataclasses import replace
from typing import Unpack

from mcucc.driver.build import compile_within_budget, loaded, title_of
from mcucc.driver.compiler import choose_signature
from mcucc.driver.flash_budget import check_estimated_flash, self_test_bytes
from mcucc.driver.module_slot import check_slot
from mcucc.driver.options import BuildOptions, Options
from mcucc.estimate.code_size import code_bytes
from mcucc.formats import Source
from mcucc.ir import Model
from mcucc.report.boards import board_fits
from mcucc.report.gather import as_in_file, with_program
from mcucc.report.value import ModuleNeeds
from mcucc.report.views import Report
from mcucc.targets.target import Goal
from mcucc.toolchain.module import fpu_of, header_bytes, loader_ram_bytes
from mcucc.util.errors import BudgetError, ModelError

ASSUMED_CPU = "cortex-m4"


def inspect(model: Source | Model, **options: Unpack[BuildOptions]) -> Report:
    """Needs no C compiler. A model that is refused or over budget gives a report too, with `reasons`."""
    chosen = options_of(options)
    title = title_of(model, chosen.name)
    model = loaded(model)
    signature = choose_signature(model, chosen.signature)
    report = as_in_file(title, signature, chosen, cpu_is_assumed=_names_no_cpu(options))
    reasons = []
    try:
        program = compile_within_budget(model, chosen)
    except ModelError as refusal:
        return replace(report, reasons=refusal.reasons, notes=model.notes)
    except BudgetError as failure:
        reasons.append(str(failure))
        unlimited = replace(chosen, board=None, tune=chosen.tune or chosen.board, max_ram=None, max_step=None)
        program = compile_within_budget(model, replace(unlimited, optimize=Goal.RAM))
    test_bytes = self_test_bytes(program) * chosen.self_test
    try:
        check_estimated_flash(model, program, chosen, test_bytes)
    except BudgetError as failure:
        reasons.append(str(failure))
    report = with_program(report, signature.graph, program, chosen.target)
    if (address := chosen.module) is not None:
        length = header_bytes(program) + program.weight_bytes + test_bytes + code_bytes(program, chosen.target)
        needs = ModuleNeeds(address, fpu_of(program, chosen.target), length, loader_ram_bytes(program))
        report = replace(report, module=needs)
        try:
            check_slot(address, length, chosen, needs="may need")
        except BudgetError as failure:
            reasons.append(str(failure))
    return replace(report, reasons=tuple(reasons), boards=board_fits(model, program, chosen, test_bytes))


def options_of(keywords: BuildOptions) -> Options:
    return Options.of(**keywords | {"cpu": ASSUMED_CPU} if _names_no_cpu(keywords) else keywords)


def _names_no_cpu(keywords: BuildOptions) -> bool:
    return not (keywords.get("cpu") or keywords.get("board") or keywords.get("tune"))
