"""With `stepwise`, NAME_run is a loop around NAME_step, so `check` tests both."""

import numpy as np
import pytest

import mcucc
from mcucc.ir.step import Chain
from support import Net, check, litert
from support.graphs import branch, less, loop
from support.models import stateful, streamed
from support.programs import on_host

# Counts the layers that each step runs, and compares the outputs with those of a whole run.
COUNTING = """
static int begun, ended;
void net_layer_begin(int layer) { (void)layer, begun++; }
void net_layer_end(int layer, const void *output, size_t bytes) { (void)layer, (void)output, (void)bytes, ended++; }

int main(void) {
    static net_arena_t whole, stepped;
    static net_cursor_t cursor;
    for (int run = 0; run < 2; run++) {
        memset(net_input_0(&whole), 0, NET_INPUT_0_BYTES);
        memset(net_input_0(&stepped), 0, NET_INPUT_0_BYTES);
        assert(net_run(&whole) == 0);
        int status, working_steps = 0;
        do {
            begun = ended = 0;
            status = net_step(&stepped, &cursor);
            assert(begun == ended && (begun == 1 || (begun == 0 && status == 0)));
            working_steps += begun;
        } while (status == NET_RUNNING);
        assert(status == 0 && !memcmp(net_output_0(&whole), net_output_0(&stepped), NET_OUTPUT_0_BYTES));
        printf("%d ", working_steps);
    }
}
"""


def branch_in_a_loop():
    """From 0, it goes through 7, 14, 28 and 56."""

    def body(inner, x):
        sides = (lambda net, y: [net.add("ADD", y, 7)]), (lambda net, y: [net.add("MUL", y, 2)])
        return branch(inner, less(inner, x, 10), [x], *sides)

    net = Net()
    loop(net, [net.input("int32", (1,))], lambda inner, x: less(inner, x, 50), body)
    return net


@pytest.mark.parametrize("cpu", ["host", "cortex-m4", "cortex-m0plus"])
def test_through_a_chain(cpu):
    program = check(streamed(), cpu=cpu, stepwise=True, optimize="ram").program
    assert any(isinstance(each, Chain) for each in program.instructions)


def test_with_state():
    check(stateful(), stepwise=True)


def test_through_loops_and_branches():
    check(branch_in_a_loop(), litert, frames=[np.int32([[0], [-30], [49], [50]])], stepwise=True)


def test_a_step_is_one_call_of_a_chain(tmp_path):
    program = mcucc.build(streamed().file(), tmp_path, name="net", stepwise=True, optimize="ram").program
    chains = [each for each in program.instructions if isinstance(each, Chain)]
    calls = len(program.steps) + sum(len(chain.calls) - len(chain.steps) for chain in chains)
    assert calls > 20 and on_host(tmp_path, COUNTING, "-DNET_HOOKS").split() == [str(calls)] * 2


def test_a_step_is_one_layer_of_a_loop(tmp_path):
    mcucc.build(branch_in_a_loop().file(), tmp_path, name="net", stepwise=True)
    first, second = map(int, on_host(tmp_path, COUNTING, "-DNET_HOOKS").split())
    assert first == second >= 5 + 4 + 4  # the loop's tests, the branch's tests, and the arithmetic


def test_a_failure_ends_the_run(tmp_path):
    net = Net()
    net.add("ADD", net.add("DIV", [60], net.add("ADD", net.input("int32", (1,)), 1)), 2)
    mcucc.build(net.file(), tmp_path, name="net", stepwise=True)
    main = """int main(void) {
        static net_arena_t arena;
        net_cursor_t cursor = {0};
        *net_input_0(&arena) = -1;
        assert(net_step(&arena, &cursor) == NET_RUNNING && net_step(&arena, &cursor) == NET_ERROR_DIVISION);
        *net_input_0(&arena) = 5;
        while (net_step(&arena, &cursor) == NET_RUNNING) continue;
        printf("%d", (int)*net_output_0(&arena));
    }"""
    assert on_host(tmp_path, main) == "12"
