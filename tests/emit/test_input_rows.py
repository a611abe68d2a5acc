"""With `input_rows`, `check` pushes each frame a row at a time."""

import numpy as np
import pytest

import mcucc
from support import Net, check, tflm
from support.compare import random_frames
from support.graphs import assign, handle, read, twin
from support.models import dense, streamed
from support.programs import on_host


def remembering():
    """It streams two inputs side by side, and adds the result to that of the frame before."""
    net = Net(seed=3)
    image, other = net.input("int8", (1, 20, 6, 16)), net.input("int8", (1, 20, 6, 4))
    x = net.add("ADD", net.filtered("CONV_2D", image, (4, 3, 3, 16)), other, like=other)
    x = net.pooled("MAX_POOL_2D", x, (2, 2), 2)
    variable = handle(net, "before")
    net.outputs = [net.add("ADD", x, read(net, variable, x), output=twin(net, x, x.shape))]
    assign(net, variable, x)
    return net


def skipping():
    """Float time steps, of which a stride of 5 reads only two in five, and not the last."""
    net = Net(seed=4)
    net.filtered("CONV_2D", net.input("float32", (1, 44, 1, 9)), (3, 2, 1, 9), stride_h=5, padding="VALID")
    return net


@pytest.mark.parametrize("cpu", ["host", "cortex-m4", "cortex-m0plus"])
def test_the_image_is_never_whole(cpu):
    program = check(streamed(), cpu=cpu, input_rows=True, optimize="ram").program
    assert program.places[program.inputs[0]].nbytes == 3 * 6 and not program.notes


def test_rows_that_nothing_reads_take_no_room():
    program = check(skipping(), input_rows=True, optimize="ram").program
    assert program.places[program.inputs[0]].nbytes == 2 * 9 * 4


def test_a_model_that_cannot_stream_still_takes_rows():
    net = Net()
    flat = net.add("RESHAPE", x := net.input("int8", (1, 5, 3)), [1, 15], like=x)
    net.filtered("FULLY_CONNECTED", flat, (4, 15), per_channel=False)
    for model, rows in ((net, 5), (dense(), 1)):
        program = check(model, input_rows=True).program
        assert program.row_taker.rows == rows and "--input-rows saved nothing" in program.notes[0]


def test_a_flat_input_has_the_rows_of_its_reshape():
    net = Net()
    image = net.add("RESHAPE", x := net.input("int8", (1, 120)), [1, 30, 4, 1], like=x)
    net.pooled("MAX_POOL_2D", image, (2, 2), 2)
    program = check(net, input_rows=True, optimize="ram").program
    assert program.row_taker.rows == 30 and program.arena_bytes < 120


def test_wrong_rows_and_dropped_frames_change_nothing(tmp_path):
    net = remembering()
    frames = random_frames(net.inputs, 20)
    program = mcucc.build(net.file(), tmp_path, name="net", input_rows=True, optimize="ram").program
    assert program.places[program.inputs[0]].ring and len(program.chains[0].steps) > 2
    np.concatenate([each.reshape(20, -1) for each in frames], axis=1).tofile(tmp_path / "in.bin")
    main = """int main(void) {
        static net_arena_t arena;
        static net_state_t state;
        int8_t image[NET_ROW_COUNT][NET_ROW_BYTES], row[NET_ROW_BYTES], noise[NET_ROW_BYTES] = {99, -99};
        FILE *in = fopen("in.bin", "rb"), *out = fopen("out.bin", "wb");
        net_reset(&state);
        for (int dropped = 0; fread(image, sizeof image, 1, in); dropped++) {
            for (int y = 1; y <= NET_ROW_COUNT; y++) assert(net_push_row(&arena, &state, y, noise) == NET_ERROR_ROW);
            assert(fread(net_input_1(&arena), NET_INPUT_1_BYTES, 1, in));
            for (int y = 0; y < dropped; y++) assert(net_push_row(&arena, &state, y, noise) == NET_RUNNING);
            for (int y = 0; y < NET_ROW_COUNT; y++) {
                assert(net_push_row(&arena, &state, y + 1 + !y * dropped, noise) == NET_ERROR_ROW);
                assert(net_push_row(&arena, &state, y > 1 ? y - 1 : -1, noise) == NET_ERROR_ROW);
                memcpy(row, image[y], sizeof row);
                assert(net_push_row(&arena, &state, y, row) == (y + 1 < NET_ROW_COUNT ? NET_RUNNING : 0));
            }
            fwrite(net_output_0(&arena), NET_OUTPUT_0_BYTES, 1, out);
        }
        return fclose(out);
    }"""
    on_host(tmp_path, main)
    assert (tmp_path / "out.bin").read_bytes() == tflm(net.file(), frames)[0].tobytes()


def test_inspect_says_how_many_rows_are_kept():
    report = mcucc.inspect(streamed().file(), input_rows=True, optimize="ram")
    assert "Input 0 arrives in 24 rows of 6 bytes, of which layer 0 keeps 3" in str(report)
