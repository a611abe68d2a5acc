"""What quantising gives: the file, and what was gained and lost."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from mcucc.ir import DType, Graph, Tensor
from mcucc.quantize.trials import Methods
from mcucc.report.value import Cost
from mcucc.util.json_values import plain_json
from mcucc.util.tables import table

MOST_NAMED = 12


@dataclass(frozen=True, kw_only=True)
class Quantized:
    tflite: bytes = field(repr=False)
    """The file, which every function of mcucc takes as a model."""
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    """Each with its type and shape, and its scale and zero point."""
    target: str
    """The CPU or the board that `before` and `after` are for."""
    before: Cost
    after: Cost
    calibration_samples: int
    judged_samples: int
    """Those set aside, on which `snr_db` and `agreement` compare the outputs with the float model's."""
    snr_db: float
    agreement: float | None
    """The percentage of samples with the same top class, if an output is a row of scores."""
    int4_share: float
    """The percentage of all int4 and int8 constants that are int4."""
    methods: tuple[str, ...]
    float_operators: tuple[str, ...]
    notes: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return {key: plain_json(value) for key, value in asdict(self).items() if key != "tflite"}

    def __str__(self) -> str:
        before, after = self.before, self.after
        figures = {
            "Weights in flash, bytes": (before.weight_bytes, after.weight_bytes),
            "Code, estimated bytes": (before.estimated_code_bytes, after.estimated_code_bytes),
            "RAM, bytes": (before.ram_bytes, after.ram_bytes),
            "Time, estimated cycles": (before.estimated_cycles, after.estimated_cycles),
            "Time, estimated ms": (before.estimated_ms, after.estimated_ms),
        }
        rows = [
            (name, _number(old), _number(new), f"{new / old:.0%}")
            for name, (old, new) in figures.items()
            if old and new
        ]
        costs = table((f"On {self.target}", "Before", "After", "Share"), rows, right=(1, 2, 3))
        return "\n".join([costs, "", *(f"{heading + ':':<11}{text}" for heading, text in self._findings())])

    def _findings(self) -> Iterator[tuple[str, str]]:
        agreement = "" if self.agreement is None else f", the same top class for {self.agreement:.1f}%"
        yield "Error", f"{self.snr_db:.1f} dB signal to noise{agreement}, on {self.judged_samples:,} samples set aside"
        yield "Methods", f"{', '.join(self.methods)}; calibrated on {self.calibration_samples:,} samples"
        if self.int4_share:
            yield "Weights", f"{self.int4_share:.0f}% int4, the rest int8"
        if names := self.float_operators:
            more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
            yield "In float", ", ".join(names[:MOST_NAMED]) + more
        for kind, ports in (("Input", self.inputs), ("Output", self.outputs)):
            yield from ((f"{kind} {index}", port) for index, port in enumerate(ports))


def _number(value: float) -> str:
    return f"{value:,.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3g}"


def described(tensor: Tensor) -> str:
    return f"{tensor}{f', scale {tensor.scale:.7g}, zero point {tensor.zero_point}' if tensor.scale else ''}"


def method_names(methods: Methods) -> tuple[str, ...]:
    names = {
        "outliers left out": methods.drops_outliers,
        "inputs scaled in float": methods.scales_inputs,
        "channels equalised": methods.balance is not None,
        "ranges clipped": True,
        "rounding errors cancelled": methods.cancels_errors or methods.refits,
        "biases corrected": True,
        "layers refitted": methods.refits,
    }
    return tuple(name for name, is_used in names.items() if is_used)


def int4_share(graph: Graph) -> float:
    constants = [tensor for tensor in graph.tensors() if tensor.is_constant]
    narrow, wide = (sum(each.size for each in constants if each.dtype is dtype) for dtype in (DType.INT4, DType.INT8))
    return 100 * narrow / max(narrow + wide, 1)
