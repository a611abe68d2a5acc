"""Convolutions and fully connected layers all go through matmul.S. Their costs are counts of instructions."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from mcucc.ir.step import Binding, Kernel, Step, forward_lead
from mcucc.kernels import offers
from mcucc.kernels.common import bounds, forms
from mcucc.kernels.common.layers import Convolution, Depthwise
from mcucc.kernels.common.steps import Params, pointwise_step, window_step
from mcucc.kernels.helium.scaling import output_params, pack, rounding, scaling, scaling_layout, variant
from mcucc.targets.target import Goal, Isa, Target
from mcucc.util.integers import ceil_div

VECTOR = 16
FILTERS = 4
PATCH_BYTES = 576
"""The scratch that is worth spending to make fewer calls: four windows of 3x3x16."""


@dataclass(frozen=True)
class Matmul:
    """One instance of matmul.S, which is specialised for the depth of its filters."""

    layer: Convolution
    is_compact: bool
    """If set, it takes one pixel at a time, which is less than half the code."""

    @property
    def kernel(self) -> Kernel:
        flags = {"partial": int(self.layer.output_channels % FILTERS > 0), "compact": int(self.is_compact)}
        bindings: dict[str, Binding] = {"depth": self.layer.depth, "rounding": rounding(self.layer), **flags}
        return Kernel("helium/matmul", variant(str(self.layer.depth), self.layer, flags), bindings, stack=120)

    @property
    def params(self) -> Params:
        layer = self.layer
        # The results of a partial group's repeated filters are not stored.
        groups = forms.channel_groups(layer, FILTERS)
        weights, whole = layer.filters[groups], layer.depth - layer.depth % VECTOR
        vectors = weights[..., :whole].reshape(len(groups), FILTERS, whole // VECTOR, VECTOR).transpose(0, 2, 1, 3)
        layout = f"4 int32 biases, {layer.depth} int8 weights of 4 filters, 16 of each in turn, {scaling_layout(layer)}"
        biases = layer.folded_bias()[groups].astype("<i4")
        packed = pack(biases, vectors, weights[..., whole:], scaling(layer, groups), layout=layout)
        return {"packed": packed, "filters": layer.output_channels, **output_params(layer)}

    def cycles(self, pixels: int) -> int:
        """16 inputs of 4 filters take 6 loads and 8 VMLADAVAs for two pixels, or 5 and 4 for one."""
        groups, vectors = ceil_div(self.layer.output_channels, FILTERS), ceil_div(self.layer.depth, VECTOR)
        pairs, single = (0, pixels) if self.is_compact else divmod(pixels, 2)
        return 25 + pairs * (10 + groups * (24 + 14 * vectors)) + single * groups * (14 + 9 * vectors)


@offers(Isa.HELIUM, Convolution)
def convolution(given: Convolution, target: Target) -> Step | None:
    layer = bounds.simplify_constant_channels(forms.flattened(given))
    if layer is None or layer.columns.span > layer.columns.kernel:
        return None
    matmul = Matmul(layer, is_compact=target.goal is Goal.FLASH)
    if not layer.is_pointwise:
        return _gathering(matmul, target)
    width = layer.columns.output
    pairs = ceil_div(layer.rows.output * width, 2)
    lead = forward_lead(pairs, 2 * layer.input_channels, 2 * layer.output_channels, reads_first=False)
    return pointwise_step(
        layer, matmul.kernel, matmul.params, lambda rows: matmul.cycles(rows * width), lead=lead, passes=pairs
    )


@offers(Isa.HELIUM, Depthwise)
def few_channels(layer: Depthwise, target: Target) -> Step | None:
    multiplies = layer.output_channels > layer.input_channels
    return (
        convolution(forms.as_convolution(layer), target) if layer.input_channels <= (16 if multiplies else 4) else None
    )


def _gathering(matmul: Matmul, target: Target) -> Step:
    layer = matmul.layer
    rows, columns, channels = layer.rows, layer.columns, layer.input_channels
    run = columns.kernel * channels
    pairs = 1 if target.goal is Goal.RAM else max(1, PATCH_BYTES // (2 * layer.depth))
    batch = min(2 * pairs, rows.output * columns.output)
    gather = Kernel("helium/gather", str(run), {"run": run})
    parts = {"gather": gather, "matmul": matmul.kernel}
    kernel = Kernel("helium/conv", f"{run}_{matmul.kernel.variant}", parts, stack=200)
    params: Params = {
        "rows": asdict(rows),
        "width": columns.output,
        "first_offset": -columns.padding * channels,
        "depth": layer.depth,
        "batch": batch,
        "gather": {
            "rows": rows.kernel,
            "line_bytes": columns.input * channels,
            "step": columns.stride * channels,
            "zero_point": layer.input.zero_point,
        },
        "matmul": matmul.params,
    }
    vectors, inner = ceil_div(run, VECTOR), len(forms.inner_outputs(columns))
    # gather.S copies a vector in 2 instructions, or in 9 where it must be masked because it may reach the padding.
    copying = inner * (8 + rows.kernel * (5 + 2 * vectors)) + (columns.output - inner) * vectors * (
        18 + 9 * rows.kernel
    )

    def cycles(count: int) -> int:
        batches, rest = divmod(count * columns.output, batch)
        multiplying = batches * (45 + matmul.cycles(batch)) + (matmul.cycles(rest) if rest else 0)
        return 40 + count * (60 + 12 * rows.kernel + copying) + multiplying

    return window_step(
        layer, kernel, params, cycles, scratch=4 * rows.kernel + batch * layer.depth + VECTOR, passes=layer.pixels / 2
    )
