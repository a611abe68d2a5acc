"""What all assembly kernels promise: they follow the compiler's flags, can be unwound, and agree with their structs."""

import re
from bisect import bisect_right

import pytest

import mcucc
from support import Net, check
from support.programs import REPOSITORY, call

CPUS = ["cortex-m0plus", "cortex-m4", "cortex-m55"]
CLANG = ["clang", "--target=arm-none-eabi", "-ffreestanding"]
PROTECTED = ["-march=armv8.1-m.main+mve.fp+pacbti", "-mfloat-abi=hard", "-mbranch-protection=standard"]

TRAP_UNALIGNED = """
#include "net.h"
int __real_net_run(net_arena_t *arena);
int __wrap_net_run(net_arena_t *arena) {
    volatile uint32_t *const ccr = (volatile uint32_t *)0xE000ED14;
    *ccr |= 8;
    __asm__ volatile("isb");
    const int status = __real_net_run(arena);
    *ccr &= ~8u;
    return status;
}
"""


def network():
    """Its channel counts are odd, so that most pixels are not aligned."""
    net = Net(seed=7)
    x = net.filtered("CONV_2D", net.input("int8", (1, 12, 20, 17)), (19, 3, 3, 17))
    x = net.add("ADD", x, net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 19)))
    x = net.pooled("MAX_POOL_2D", net.filtered("CONV_2D", x, (67, 1, 1, 19)), (2, 2), 2, "SAME")
    x = net.filtered("DEPTHWISE_CONV_2D", x, (1, 3, 3, 67), dilation_w_factor=2)
    x = net.pooled("AVERAGE_POOL_2D", net.filtered("CONV_2D", x, (12, 1, 1, 67)), (3, 2), 1, "SAME")
    net.outputs = [x, net.filtered("FULLY_CONNECTED", net.pooled("AVERAGE_POOL_2D", x), (7, 12))]
    return net


@pytest.fixture(scope="module", params=CPUS)
def built(request, tmp_path_factory):
    folder, net = tmp_path_factory.mktemp(request.param), network()
    net.outputs = None
    peak = net.filtered("CONV_2D", net.input("int8", (1, 64, 64, 1)), (40, 1, 1, 1))  # leaves room for Winograd
    net.pooled("MAX_POOL_2D", peak)
    net.filtered("CONV_2D", net.input("int8", (1, 8, 8, 64)), (64, 3, 3, 64))
    net.filtered("CONV_2D", net.input("int16", (1, 3, 3, 8)), (8, 2, 2, 8))
    mcucc.build(net.file(), folder, cpu=request.param, name="net", single_file=True)
    return request.param, folder


def assembled(folder, *command):
    """Returns the disassembly of the kernels."""
    call(folder, *command, "-mthumb", "-c", "src/net_kernels.S", "-o", "kernels.o")
    return call(folder, "arm-none-eabi-ld", "-e", "0", "kernels.o", "-o", "kernels") + call(
        folder, "arm-none-eabi-objdump", "-d", "--no-show-raw-insn", "-marmv8.1-m.main", "kernels"
    )


def stack_growth(mnemonic, operands):
    if mnemonic in ("push", "pop") or (mnemonic.startswith(("stm", "ldm")) and operands.startswith("sp!")):
        return 4 * (operands[operands.index("{") :].count(",") + 1) * (1 if mnemonic[:2] in ("pu", "st") else -1)
    if mnemonic in ("vpush", "vpop"):
        return 64 if mnemonic == "vpush" else -64
    if found := re.match(r"sp, (?:sp, )?#(\d+)", operands):
        return int(found[1]) * (1 if mnemonic.startswith("sub") else -1)
    found = re.search(r"\[sp, #(-\d+)\]!|\[sp\], #(\d+)", operands)
    return -int(found[1] or found[2]) if found else 0


def assert_frames_follow_the_stack(folder, listing):
    """The frame's size in .debug_frame must change along every edge of the code just as the instruction changes sp."""
    frames = call(folder, "arm-none-eabi-readelf", "--debug-dump=frames-interp", "kernels")
    ranges = [range(int(a, 16), int(b, 16)) for a, b in re.findall(r"pc=(\w+)\.\.(\w+)", frames)]
    sizes = {int(at, 16): int(size) for at, size in re.findall(r"^(\w+) r13\+(\d+)", frames, re.MULTILINE)}
    starts = sorted(sizes)
    code = re.findall(r"^ +(\w+):\t(\w+)\S*[ \t]*(.*)", listing, re.MULTILINE)
    assert len(ranges) == listing.count(">:\n") >= 8

    def size(address):
        return sizes[starts[bisect_right(starts, address) - 1]]

    for (at, mnemonic, operands), (following, *_) in zip(code, code[1:], strict=False):
        at, following = int(at, 16), int(following, 16)
        function = next((each for each in ranges if at in each), None)
        if function is None:
            assert mnemonic in ("nop", "movs"), f"{at:x} has no frame description"  # padding between functions
            continue
        after = size(at) + stack_growth(mnemonic, operands)
        if "pc}" in operands or (mnemonic, operands) == ("bx", "lr") and not after:
            assert after == 0, f"{at:x}"
            continue
        if target := re.match(r"(?:\w+, )?(\w+) <", operands):
            assert size(int(target[1], 16)) == after, f"{at:x}"
        if mnemonic not in ("b", "bx") and following in function:
            assert size(following) == after, f"{at:x}"


@pytest.mark.parametrize("compiler", [["arm-none-eabi-gcc"], CLANG], ids=["gcc", "clang"])
def test_kernels_can_be_unwound_and_are_execute_only(built, compiler):
    cpu, folder = built
    listing = assembled(folder, *compiler, f"-mcpu={cpu}", f"-mfloat-abi={'soft' if 'm0' in cpu else 'hard'}")
    assert_frames_follow_the_stack(folder, listing)
    assert "[pc" not in listing and ".word" not in listing
    sections = call(folder, "arm-none-eabi-readelf", "-SW", "kernels")
    assert re.findall(r"\] (\S+) .* (\w*X\w*) +\d+ +\d+ +\d+$", sections, re.MULTILINE) == [(".text", "AXy")]


def test_branch_protection_signs_each_return_and_needs_no_other_landing_pad(built):
    _, folder = built
    listing = assembled(folder, *CLANG, *PROTECTED)
    assert_frames_follow_the_stack(folder, listing)
    assert set(re.findall(r">:\n.*?\t(\w+)", listing)) == {"pacbti"}
    assert not re.search(r"pc\}|\tbx\tr\d", listing)


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
def test_the_longer_frame_of_branch_protection_gives_the_same_results(cpu):
    """Cores without the extension take its instructions for NOPs."""
    check(network(), cpu=cpu, flags=["-D__ARM_FEATURE_PAC_DEFAULT", "-D__ARM_FEATURE_BTI_DEFAULT"])


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
def test_no_unaligned_access_is_made_if_the_flag_forbids_it(cpu, tmp_path):
    (tmp_path / "trap.c").write_text(TRAP_UNALIGNED)
    check(network(), cpu=cpu, flags=["-mno-unaligned-access", "-Wl,--wrap=net_run"], sources=[tmp_path / "trap.c"])


def test_a_reserved_r9_is_refused_where_the_preprocessor_can_tell(built):
    cpu, folder = built
    command = [*CLANG, f"-mcpu={cpu}", "-mfloat-abi=softfp", "-frwpi", "-c", "src/net_kernels.S"]
    assert "with --cpu host" in call(folder, *command, status=1)


def test_a_field_that_moves_stops_the_build(built):
    cpu, folder = built
    text = (folder / "src/net.c").read_text()
    (folder / "moved.c").write_text(re.sub(r"(struct net_\w+ \{\n)", r"\1int32_t extra;\n", text))
    command = [
        "arm-none-eabi-gcc",
        "-mthumb",
        f"-mcpu={cpu}",
        "-mfloat-abi=softfp",
        "-Isrc",
        "-fsyntax-only",
        "moved.c",
    ]
    assert "is_where_assembly_reads_it" in call(folder, *command, status=1)


def test_every_assembly_file_opens_with_its_arguments_and_data():
    for path in REPOSITORY.glob("runtime_c/**/*.S"):
        opening = path.read_text().partition("*/")[0]
        assert "Arguments:" in opening and "Data:" in opening, path


def test_packed_constants_are_hexadecimal_under_their_layout(built):
    text = (built[1] / "src/net.c").read_text()
    described = re.findall(r"/\* ([^*]*(?:\*[^/][^*]*)*) \*/\n.*layer_\d+_filters\[\] = \{\n +0x[0-9A-F]{8}u,", text)
    assert len(described) == text.count("_filters[] =") >= 6
    assert all("multiplier" in layout for layout in described)
