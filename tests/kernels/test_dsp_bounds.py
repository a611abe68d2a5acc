"""Each shortcut of the DSP kernels on both sides of its bound, with the inputs that drive the accumulator furthest."""

import numpy as np

from support import Net, check

EVERY_VALUE = np.arange(-128, 128, dtype=np.int8)


class Edges:
    """Independent layers with an input scale of 1, each with its input and the kernel that it must get."""

    def __init__(self):
        self.net, self.frames, self.kernels = Net(), [], {}

    def input(self, values, scale=1.0, zero_point=0):
        self.frames.append(np.asarray(values, np.int8)[None])
        return self.net.input("int8", np.shape(values), scale, zero_point)

    def layer(self, kernel, op, values, weights, bias, scales, *, zero_point=0):
        """The kernel is given by its name, or by None for a fallback: a mixed or a portable one."""
        self.kernels[self.net.filtered_by(op, self.input(values), weights, bias, scales, zero_point).name] = kernel

    def sweep(self, kernel, bias, scales, zero_point):
        """Every accumulator within 128 of each bias."""
        weights = np.ones((len(bias), 1, 1, 1))
        self.layer(kernel, "CONV_2D", EVERY_VALUE.reshape(1, 1, -1, 1), weights, bias, scales, zero_point=zero_point)

    def check(self):
        steps = check(self.net, frames=self.frames, cpu="cortex-m4", rewrite=False).program.steps
        names = {step.output.name: step.kernel.name for step in steps}
        fastest = {key: name for key, name in names.items() if name.startswith("dsp") and "mixed" not in name}
        assert {key: fastest.get(key) for key in self.kernels} == self.kernels


def test_halves_round_as_in_tflm_at_every_limit_of_the_shift():
    edges = Edges()
    signed = {-3: "_lshift", -1: "_lshift", 0: "_signed", 1: "_signed", 2: "", 12: "", 13: "_signed"}
    for shift, trait in {**signed, 20: "_unpaired_signed"}.items():
        for zero_point, steps in [(127, [-254.5, -200.5, -64.5, -0.5]), (-127, [-0.5, 0.5, 100.5, 253.5])]:
            scales = np.repeat([0.5, 0.71, 0.999], 4) * 2.0**-shift
            edges.sweep(f"dsp_pointwise_d2{trait}", np.tile(steps, 3) / scales, scales, zero_point)
    for shift, kernel in [(24, "dsp_pointwise_d2_unpaired_signed"), (25, "dsp_pointwise_d2")]:  # as thresholds
        edges.sweep(kernel, np.array([-3, -1, 1, 3]) << shift, 0.5 * 2.0**-shift, 0)
    for shift, kernel in [(16, "dsp_pointwise_d2_unpaired_lshift"), (17, "dsp_pointwise_d2_lshift")]:
        edges.sweep(kernel, [0, -301 << shift, -1 << shift, 1 << shift], [3.3, *[0.5 * 2.0**-shift] * 3], 100)
    edges.sweep("dsp_pointwise_d2_unpaired", np.array([1, 3, 5, 7]) << 28, 0.5 * 2.0**-28, -128)  # never negative
    edges.check()


def test_constant_channels_do_not_cost_the_shortcuts():
    edges = Edges()
    bias = [2**30 + 5, -(2**30), 2**30, 77, 0]
    edges.sweep("dsp_pointwise_d2", bias, [2.0**-36, 2.0**-26, 0.9, 2.0**-30, 0.1], 3)
    edges.check()


def test_channels_with_two_outputs_keep_their_thresholds():
    edges, rng = Edges(), np.random.default_rng(0)
    for zero_point in (-100, 0, 90):
        scales = rng.uniform(0.5, 1, 40) * 2.0 ** -rng.integers(20, 27, 40)
        halves = np.floor(rng.uniform(-1, 1, 40) * np.minimum(0.9 * 2**31 * scales - 1, 250)) + 0.5
        bias = halves / np.float32(scales).astype(float) + rng.integers(-126, 127, 40)
        edges.sweep("dsp_pointwise_d2", bias, scales, zero_point)
    edges.check()


def test_a_threshold_needs_steps_that_fit_31_bits():
    edges, values = Edges(), np.repeat([[[[-128], [127]]]], 1024, axis=3)
    for steps, scale, kernel in [
        (-2.5, 0.9 * 2.0**-26, "dsp_pointwise_unpaired_signed"),
        (-100.5, 0.9 * 2.0**-24, None),
    ]:
        edges.layer(kernel, "CONV_2D", values, np.full((4, 1, 1, 1024), 127), [steps / scale] * 4, scale)
    edges.check()


def test_filters_share_a_register_up_to_24_bits():
    edges = Edges()
    for pixels, name in [(2, "dsp_pointwise"), (1, "dsp_dense")]:
        for sign in (1, -1):
            values = np.full((1, 1, pixels, 256), 127 if sign > 0 else -128)
            room = 2**23 - (sign > 0) - 127 * abs(values[0, 0, 0].sum())
            for excess in (0, 1):
                kernel, bias = name + "_unpaired" * excess + "_signed" * (sign < 0), [sign * (room + excess)] * 4
                edges.layer(kernel, "CONV_2D", values, np.full((4, 1, 1, 256), 127), bias, 2.0**-17)
    edges.check()


def test_a_weight_of_minus_128_is_paired_only_where_the_halfword_holds_it():
    edges = Edges()
    for low, trait in [(1, ""), (-1, "_unpaired")]:
        for shape, name in [((1, 1, 4, 64), "dsp_pointwise"), ((1, 1, 1, 256), "dsp_dense")]:
            weights = np.broadcast_to(np.reshape([low, -128, -128, -127], (4, 1, 1, 1)), (4, 1, 1, shape[3]))
            edges.layer(name + trait, "CONV_2D", EVERY_VALUE.reshape(shape), weights, [0] * 4, 2.0**-13)
    edges.check()


def test_a_sum_leaves_room_for_its_left_shift():
    edges = Edges()
    values, reach = np.full((1, 1, 1, 8400), 127), 127 * 127 * 8400
    for excess, kernel in [(0, "dsp_dense_unpaired_signed_to1"), (1, None)]:
        bias = [2**28 - 1 - reach + excess]
        edges.layer(kernel, "CONV_2D", values, values, bias, 0.999)
    edges.check()


def test_a_depthwise_bias_shares_its_word_up_to_24_bits():
    edges = Edges()
    values = np.resize(EVERY_VALUE, (1, 4, 8, 2))
    for bias, trait in [(2**23 - 1, "_compact"), (2**23, "")]:
        weights = np.resize([127, -128, -3], (1, 3, 3, 2))
        kernel = f"dsp_depthwise_strips_3x3_s1_6x2x1_by6_0to8{trait}_signed"
        edges.layer(kernel, "DEPTHWISE_CONV_2D", values, weights, [bias, -bias], 100.5 / 2**23)
    edges.check()


def test_an_average_sums_up_to_256_values_in_halfwords():
    edges = Edges()
    for width, kernel in [(256, "dsp_global_pool_average"), (257, None)]:
        source = edges.input(np.resize([-128, 127, -128, 127], (1, 1, width, 4)))
        edges.kernels[edges.net.pooled("AVERAGE_POOL_2D", source).name] = kernel
    edges.check()


def test_add_and_multiply_of_every_pair():
    edges = Edges()
    for op, kernel, scales in [
        ("ADD", "dsp_pairwise_linear_add", (0.031415, 0.077321, 0.090127)),
        ("ADD", "dsp_pairwise_linear_add", (0.1, 0.1, 0.2)),  # exact halves
        ("ADD", "dsp_pairwise_linear_add", (0.399, 0.1, 0.1)),
        ("ADD", "dsp_pairwise_add", (0.4, 0.1, 0.1)),
        ("MUL", "dsp_pairwise_multiply", (0.5, 0.25, 4.0)),
        ("MUL", "dsp_pairwise_multiply", (1.0, 4095.0, 1.0)),
        ("MUL", None, (1.0, 4096.0, 1.0)),
    ]:
        zero_point = 127 if op == "MUL" else -9
        left, right = (
            edges.input(grid, scale, zero_point)
            for grid, scale in zip(np.mgrid[-128:128, -128:128], scales[:2], strict=True)
        )
        edges.kernels[edges.net.add(op, left, right, like=edges.net.tensor("int8", (), scales[2], 3)).name] = kernel
    edges.check()
