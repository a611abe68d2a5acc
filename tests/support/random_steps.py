"""Random instructions for the planner, which needs no operator and no C."""

import random

from mcucc.ir import DType, Tensor
from mcucc.ir.step import (
    Branch,
    Kernel,
    Loop,
    Read,
    ReadRows,
    ReadWindow,
    Scratch,
    Step,
    Update,
    Window,
    Write,
    WriteRows,
)
from mcucc.kernels.common.copy import copy

KERNEL = Kernel("portable/core/common", stack=0)


def image(rows, row_bytes, dtype=DType.INT8, **fields):
    return Tensor("", dtype, (1, rows, row_bytes), **fields)


def step(*arguments, cycles=100_000, **fields):
    return Step(KERNEL, None, arguments, cycles, **fields)


def window(source, row_bytes, size=3, stride=1, scratch=(), **fields):
    """A convolution with SAME padding."""
    height = source.shape[1]
    output = image(-(-height // stride), row_bytes)
    read = ReadWindow(source, Window(height, size, stride, (size - 1) // 2))
    return step(read, *scratch, WriteRows(output), rows=output.shape[1], **fields)


class RandomSteps:
    def __init__(self, seed, length=25):
        self.rng = random.Random(seed)
        self.inputs = [image(self.rng.randint(1, 40), self.size()) for _ in range(self.rng.randint(1, 2))]
        self.variables = [image(4, 4 * self.rng.randint(1, 20), is_variable=True) for _ in range(2)]
        known = list(self.inputs)
        self.instructions = self.block(known, length)
        computed = known[len(self.inputs) :]
        self.outputs = list(dict.fromkeys([*computed[-1:], *self.rng.sample(computed, min(1, len(computed)))]))

    def size(self):
        return self.rng.choice([1, 3, 4, 8, 30, 64, 200])

    def block(self, known, length):
        instructions = []
        for _ in range(length):
            source = known[-1] if self.rng.random() < 0.75 else self.rng.choice(known[-6:])
            kinds = [self.convolve] * 8 + [self.add] * 3 + [self.opaque, self.pool, self.cut, self.join, self.remember]
            new, output = self.rng.choice(kinds + [self.loop, self.branch] * (length > 4))(source, known)
            instructions += new
            known.append(output)
        return instructions

    def convolve(self, source, known):
        scratch = [Scratch(self.size(), self.rng.choice([4, 8])) for _ in range(self.rng.randint(0, 2))]
        size, stride = self.rng.choice([1, 1, 2, 3, 3, 5]), self.rng.choice([1, 1, 1, 1, 2, 3])
        made = window(source, self.size(), size, stride, scratch, row_multiple=self.rng.choice([1, 1, 1, 2, 3]))
        return [made], made.output

    def add(self, source, known):
        other = self.rng.choice([each for each in known[-8:] + [source] if each.shape[1] == source.shape[1]])
        output = image(*source.shape[1:])
        reads = [ReadRows(each, lead=0 if each.shape == output.shape else None) for each in (source, other)]
        return [step(*reads, WriteRows(output), rows=output.shape[1])], output

    def opaque(self, source, known):
        output = image(self.rng.randint(1, 30), self.size(), self.rng.choice([DType.INT8, DType.INT64]))
        read = Read(source, lead=self.rng.choice([None, 0, 5, 100]), in_place=self.rng.random() < 0.3)
        return [step(read, Write(output)), step(Read(known[0]), Write(output))][: self.rng.randint(1, 2)], output

    def pool(self, source, known):
        output = image(self.rng.choice([1, 12]), self.size())
        return [step(ReadRows(source), Scratch(16, kept=True), Write(output), rows=source.shape[1])], output

    def cut(self, source, known):
        rows = self.rng.randint(1, source.shape[1])
        output = image(rows, source.shape[2], source.dtype)
        skipped = self.rng.randint(0, source.shape[1] - rows) * output.nbytes // rows
        return [copy(source, output, source_offset=skipped)], output

    def join(self, source, known):
        other = self.rng.choice(known[-4:])
        output = image(1, source.nbytes + other.nbytes)
        return [copy(source, output), copy(other, output, target_offset=source.nbytes)], output

    def remember(self, source, known):
        variable = self.rng.choice(self.variables)
        output = image(*variable.shape[1:])
        change = self.rng.choice([copy(source, variable), step(Read(source), Update(variable))])
        return self.rng.sample([copy(variable, output), change], 2), output

    def loop(self, source, known):
        carried, flag = image(*source.shape[1:], source.dtype), Tensor("", DType.BOOL, ())
        inner = [*known, carried]
        body = (*self.block(inner, 3), step(Read(inner[-1]), Write(carried)))
        return [copy(source, carried), Loop((step(Read(carried), Write(flag)),), flag, body)], carried

    def branch(self, source, known):
        output, flag = image(5, self.size()), Tensor("", DType.BOOL, ())
        sides = [(*self.block(inner, 3), step(Read(inner[-1]), Write(output))) for inner in (known[:], known[:])]
        return [step(Read(source), Write(flag)), Branch(flag, *sides)], output
