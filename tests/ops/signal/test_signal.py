"""TFLM's Signal library and CIRCULAR_BUFFER, against TFLM."""

import subprocess

import numpy as np
import pytest

import mcucc
from support import Net, assert_close, check, random_frames, run, tflm

CPUS = ["host", "cortex-m0plus"]
TYPE_CODES = {"float32": 0, "int32": 2, "int16": 7}


def signal(net, name, inputs, *outputs, **options):
    """`outputs` are pairs of type and shape."""
    tensors = [net.tensor(dtype, shape, scale=0) for dtype, shape in outputs]
    return net.add(f"Signal{name}", *inputs, output=tensors, **options)


def any_size(net, count):
    """Frames whose integers have every bit length."""
    frames = random_frames(net.inputs, count)
    for index, frame in enumerate(frames):
        if frame.dtype.kind in "iu" and frame.ndim > 1:
            info = np.iinfo(frame.dtype)
            values = net.rng.integers(info.min, info.max, frame.shape, frame.dtype, endpoint=True)
            frames[index] = values >> net.rng.integers(0, info.bits, frame.shape).astype(frame.dtype)
    return frames


@pytest.mark.parametrize("cpu", CPUS)
def test_ffts(cpu):
    net = Net()
    for dtype, code in TYPE_CODES.items():
        for length, samples in [(4, 4), (6, 5), (64, 64), (120, 77), (400, 400), (512, 480)]:
            options = {"T": code, "fft_length": length}
            signal(net, "Rfft", [net.input(dtype, (2, samples))], (dtype, (2, length + 2)), **options)
            signal(net, "Irfft", [net.input(dtype, (2, length + 2))], (dtype, (2, length)), **options)
    frames = any_size(net, 3)
    for frame in frames:
        if frame.dtype == np.int16:  # Full scale makes the sums wrap.
            frame[0] = net.rng.choice([-32768, 32767], frame.shape[1:])
        elif frame.dtype == np.int32:  # There, TFLM's own sums would overflow.
            frame >>= 2
    check(net, frames=frames, cpu=cpu)


def test_the_dsp_window_and_ffts():
    net = Net()
    for length, samples in [(16, 16), (32, 8), (64, 32), (128, 70), (256, 256), (512, 480), (1024, 1024)]:
        signal(net, "Rfft", [net.input("int16", (2, samples))], ("int16", (2, length + 2)), T=7, fft_length=length)
    for size, shift in [(2, 1), (20, 9), (34, 31)]:
        window = net.rng.integers(-32768, 32768, size, np.int16)
        signal(net, "Window", [net.input("int16", (3, size)), window], ("int16", (3, size)), shift=shift)
    frames = any_size(net, 6)
    for frame in frames:
        frame[0], frame[1], frame[2] = net.rng.choice([-32768, 32767], frame.shape[1:]), -32768, 32767
    assert all(name.startswith("dsp") for name in check(net, frames=frames, cpu="cortex-m4").kernels)


def test_square_roots_where_their_rounding_changes():
    net = Net()
    roots = net.rng.integers(1 << 31, 1 << 32, (2000, 1), np.uint64) >> (np.arange(2000, dtype=np.uint64) % 32)[:, None]
    roots = np.vstack([roots, (np.uint64(1) << np.arange(33, dtype=np.uint64)[:, None]) - np.uint64(1)])
    squares = roots * roots
    values = np.hstack([squares - 1, squares, squares + roots, squares + roots + 1, squares + 2 * roots]).ravel()
    signal(net, "FilterBankSquareRoot", [net.input("uint64", values.shape), 0], ("uint32", values.shape))
    check(net, frames=[values[None]])


@pytest.mark.parametrize("cpu", CPUS)
def test_ffts_with_a_factor_above_5(cpu):
    """TFLM crashes on these lengths. Fixed-point transforms divide by the length, as its others do."""
    net, frames, expected = Net(), [], []
    for dtype, code in TYPE_CODES.items():
        for length in (14, 98, 2 * 4 * 3 * 11):
            options = {"T": code, "fft_length": length}
            samples = net.rng.uniform(-8000, 8000, (1, length)).astype(dtype)
            spectrum = np.fft.rfft(np.float64(samples)).view(np.float64)
            given = (spectrum / np.sqrt(length)).astype(dtype)
            signal(net, "Rfft", [net.input(dtype, (length,))], (dtype, (length + 2,)), **options)
            signal(net, "Irfft", [net.input(dtype, (length + 2,))], (dtype, (length,)), **options)
            frames += [samples, given]
            expected += [spectrum / (1 if code == 0 else length), np.fft.irfft(np.float64(given).view(complex))]
    result = run(net, frames, cpu=cpu)
    for got, wanted in zip(result.outputs, expected, strict=True):
        assert_close(got, wanted, 0 if got.dtype == np.float32 else 8)


def filter_bank(net, spectrum, starts, widths, **changes):
    offsets = np.cumsum([0, *widths])
    weights, unweights = net.rng.integers(-100, 4096, (2, offsets[-1]), np.int16)
    tables = {"weights": weights, "unweights": unweights, "starts": starts, "offsets": offsets[:-1], "widths": widths}
    operands = [np.int16(table) for table in (tables | changes).values()]
    channels = len(widths) - 1
    return signal(net, "FilterBank", [spectrum, *operands], ("uint64", (channels,)), num_channels=channels)[0]


def subtraction(net, source, clamping):
    options = {"smoothing": 409, "one_minus_smoothing": 15975, "smoothing_bits": 10, "spectral_subtraction_bits": 14}
    options |= {"alternate_smoothing": 983, "alternate_one_minus_smoothing": 15401, "min_signal_remaining": 819}
    options |= {"num_channels": source.size, "clamping": clamping}
    return signal(net, "FilterBankSpectralSubtraction", [source], *[("uint32", source.shape)] * 2, **options)


def gain_control(net, source, noise):
    table = net.rng.integers(-500, 500, 125, np.int16)
    return signal(net, "PCAN", [source, noise, table], ("uint32", source.shape), snr_shift=6)[0]


@pytest.mark.parametrize("cpu", CPUS)
def test_each_stage_of_the_features(cpu):
    net, size = Net(), 600
    window = net.rng.integers(-32768, 32768, 20, np.int16)
    signal(net, "Window", [net.input("int16", (3, 20)), window], ("int16", (3, 20)), shift=9)
    for count in (1, 2, 3, 50):
        signal(net, "FftAutoScale", [net.input("int16", (count,))], ("int16", (count,)), ("int32", ()))
    signal(net, "Energy", [net.input("int16", (66,))], ("uint32", (33,)), start_index=0, end_index=33)
    filter_bank(net, net.input("uint32", (20,)), [0, 2, 2, 7, 12], [4, 0, 8, 4, 8])
    for shift in (0, 5):
        signal(net, "FilterBankSquareRoot", [net.input("uint64", (size,)), shift], ("uint32", (size,)))
    for clamping in (False, True):
        subtraction(net, net.input("uint32", (41,)), clamping)
    gain_control(net, net.input("uint32", (size,)), net.input("uint32", (size,)))
    for bits, scale in [(0, 64), (3, 1600), (1, 40000)]:
        options = {"input_correction_bits": bits, "output_scale": scale}
        signal(net, "FilterBankLog", [net.input("uint32", (size,))], ("int16", (size,)), **options)
    frames = any_size(net, 8)
    for frame in frames:
        info = np.iinfo(frame.dtype)
        frame[:3].reshape(3, -1)[:, :2] = np.array([[info.min], [info.max], [info.max >> info.bits // 2]], frame.dtype)
    check(net, frames=frames, cpu=cpu)


def test_from_samples_to_features():
    net = Net()
    window = np.int16(4096 * np.hanning(100))
    (frame,) = signal(net, "Window", [net.input("int16", (100,)), window], ("int16", (100,)), shift=12)
    frame, shift = signal(net, "FftAutoScale", [frame], ("int16", (100,)), ("int32", ()))
    (spectrum,) = signal(net, "Rfft", [frame], ("int16", (130,)), T=7, fft_length=128)
    (energy,) = signal(net, "Energy", [spectrum], ("uint32", (65,)), start_index=2, end_index=62)
    bands = filter_bank(net, energy, [2, 6, 14, 26, 42], [4, 8, 12, 16, 20])
    (roots,) = signal(net, "FilterBankSquareRoot", [bands, shift], ("uint32", (4,)))
    levelled = gain_control(net, *subtraction(net, roots, False))
    signal(net, "FilterBankLog", [levelled], ("int16", (4,)), input_correction_bits=3, output_scale=64)
    check(net, frames=[random_frames(net.inputs, 12)[0] >> np.arange(12, dtype=np.int16)[:, None]], cpu="cortex-m4")


def test_what_tflm_leaves_unset_or_reads_past():
    net = Net()
    signal(net, "Energy", [net.input("int16", (8,))], ("uint32", (4,)), start_index=1, end_index=3)
    filter_bank(
        net, net.input("uint32", (3,)), [0, 2], [2, 4], weights=[9, 9, 5, 0, 0, 0], unweights=[1, 2, 9, 0, 0, 0]
    )
    outputs = run(net, [np.int16([[1, 1, 3, 4, -2, 0, 1, 1]]), np.uint32([[1, 10, 100]])]).outputs
    assert [output.tolist() for output in outputs] == [[[0, 25, 4, 0]], [[521]]]


@pytest.mark.parametrize("cpu", CPUS)
def test_delays_and_overlaps(cpu):
    net = Net()
    for delay in (0, 3, 7, 16):
        signal(net, "Delay", [net.input("int16", (2, 7))], ("int16", (2, 7)), delay_length=delay)
    for dtype in ("int16", "float32"):
        for step in (1, 3, 5, 7):
            source = net.input(dtype, (2, 3, 7))
            signal(net, "OverlapAdd", [source], (dtype, (2, 3 * step)), T=TYPE_CODES[dtype], frame_step=step)
    check(net, frames=random_frames(net.inputs, 6), cpu=cpu)


@pytest.mark.parametrize("cpu", CPUS)
def test_framers_and_stackers(cpu):
    net = Net()
    for size, step, prefill in [(3, 2, False), (3, 2, True), (4, 4, True), (2, 3, False), (11, 2, False), (9, 3, True)]:
        options = {"frame_size": size, "frame_step": step, "prefill": prefill}
        signal(net, "Framer", [net.input("int16", (2, 2 * step))], ("int16", (2, 2, size)), ("bool", ()), **options)
    for left, right, step in [(0, 0, 1), (0, 1, 2), (1, 0, 2), (2, 3, 1), (2, 1, 3), (1, 1, 3)]:
        options = {"stacker_left_context": left, "stacker_right_context": right, "stacker_step": step}
        outputs = ("int16", (3 * (left + 1 + right),)), ("bool", ())
        signal(net, "Stacker", [net.input("int16", (3,))], *outputs, num_channels=3, **options)
    frames = random_frames(net.inputs, 10)
    got, expected = run(net, frames, cpu=cpu).outputs, tflm(net.file(), frames)
    for index in range(0, len(got), 2):
        valid = expected[index + 1].ravel()
        assert_close(got[index + 1], valid)
        assert_close(got[index][valid], expected[index][valid])
        assert valid.any() and not got[index][~valid].reshape(-1, got[index][0].size)[:, : got[index].shape[-1]].any()


def circular(net, source, slots, is_variable=True, **options):
    output = net.tensor("int8", (1, slots, *source.shape[2:]), source.scale, source.zero_point, is_variable=is_variable)
    return net.add("CIRCULAR_BUFFER", source, output=output, **options)


def test_circular_buffers():
    net = Net()
    net.filtered("CONV_2D", circular(net, net.input("int8", (1, 1, 2, 3)), 4, cycles_max=1), (2, 4, 1, 3))
    circular(net, net.input("int8", (1, 1, 1, 8)), 5)
    result = check(net, frames=random_frames(net.inputs, 7))
    assert "period is taken as 1" in result.program.notes[0]


PRINTS_RESULTS = """#include <stdio.h>
#include "model.h"
int main(void) {
    static model_arena_t arena;
    static model_state_t state;
    model_reset(&state);
    for (int8_t sample = 1; sample <= 12; sample++) {
        *model_input_0(&arena) = sample;
        const int status = model_run(&arena, &state);
        if (status == 0) printf("%d %d, ", model_output_0(&arena)[0], model_output_0(&arena)[1]);
        if (status == MODEL_ERROR_PENDING) printf(".");
    }
}
"""


def test_a_run_is_pending_between_periods(tmp_path):
    """The oldest of 3 samples, at every second one, and then the last 2 of those, at every second one."""
    net = Net()
    samples = circular(net, net.input("int8", (1, 1, 1, 1), zero_point=-9), 3, is_variable=False, cycles_max=2)
    circular(net, net.add("SLICE", samples, [0] * 4, [1] * 4, like=samples), 2, cycles_max=2)
    mcucc.build(net.file(), tmp_path)
    (tmp_path / "main.c").write_text(PRINTS_RESULTS)
    subprocess.run(["gcc", "-Isrc", "main.c", "src/model.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == "...-9 2, ...4 6, ...8 10, "


@pytest.mark.parametrize(
    ("name", "source", "output", "options", "message"),
    [
        ("Rfft", (28,), "int16", {"fft_length": 29}, "must be even"),
        ("Rfft", (9,), "int16", {"fft_length": 8}, "longer than"),
        ("Rfft", (8,), "int16", {"fft_length": "8"}, "needs a number as its option fft_length"),
        ("Irfft", (8,), "int16", {"fft_length": 8}, "must be 10"),
        ("Energy", (8,), "uint32", {"start_index": 0, "end_index": 5}, "end_index is 5"),
        ("Energy", (8,), "int16", {}, "must be uint32"),
        ("Delay", (8,), "int16", {"delay_length": 1 << 30}, "over the limit"),
        ("OverlapAdd", (2, 4), "int16", {"frame_step": 5}, "frame_step is 5"),
    ],
)
def test_refusals(name, source, output, options, message):
    net = Net()
    signal(net, name, [net.input("int16", source)], (output, ()), **options)
    with pytest.raises(mcucc.ModelError, match=message):
        mcucc.build(net.file())


def test_a_filter_bank_stays_inside_its_spectrum():
    net = Net()
    filter_bank(net, net.input("uint32", (5,)), [0, 2], [2, 4])
    with pytest.raises(mcucc.ModelError, match="outside its 5 bins"):
        mcucc.build(net.file())
