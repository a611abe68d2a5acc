"""Behind slow flash, a pair product reads its filters from a copy in scratch. See copied_product.h."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from mcucc.estimate.waiting import reread_cycles
from mcucc.ir.step import Binding, Field, Kernel
from mcucc.kernels.dsp.chunks import MOST_SCRATCH, least_chunk
from mcucc.kernels.dsp.pair_product import UNREAD, PairProduct
from mcucc.targets.target import Goal
from mcucc.util.integers import ceil_div

SCRATCH_RANGE = 3 << 10, 10 << 10
SCRATCH_SHARE = 0.75
"""Windows and copy may take this share of the layer's input and output, so that a small model stays small."""
SLICE_BYTES = 1024, 2048
LEAST_SAVING = 0.02
"""The share of a layer's time that is worth the scratch."""


@dataclass(frozen=True)
class Copied(PairProduct):
    blocks: int
    """The blocks of four filters that it copies at a time. If those are all, it copies them once for all chunks."""

    @property
    def slices(self) -> int:
        return ceil_div(len(self.matrix.channels), self.blocks)

    @property
    def skips(self) -> bool:
        return self.slices > 1

    @property
    def copy_bytes(self) -> int:
        return self.blocks * self.block_bytes

    @property
    def kernel(self) -> Kernel:
        product = super().kernel
        bindings: dict[str, Binding] = {"product": product, "copy": Kernel("dsp/matrix/copy_blocks")}
        bindings |= {"sliced": int(self.skips), "unread": UNREAD}
        variant = "_".join(filter(None, [product.variant, "ram"]))
        return Kernel("dsp/matrix/copied_product", variant, bindings, stack=104 + product.stack)

    def fields(self, advance: int, window_bytes: int) -> dict[str, Field]:
        return {
            "matrix": super().fields(advance, window_bytes),
            "window_words": window_bytes // 4,
            "bytes": self.nbytes,
            "channels": self.matrix.layer.output_channels,
            "block_bytes": self.block_bytes,
            "first_blocks": len(self.matrix.channels) - (self.slices - 1) * self.blocks,
            "slice_blocks": self.blocks,
        }

    def passes(self, pairs: float, chunks: int) -> float:
        return chunks if self.skips else 1

    @property
    def _copy_cycles(self) -> int:
        return 22 * self.nbytes // 32 + 40 * self.slices

    @property
    def start_cycles(self) -> int:
        return 0 if self.skips else self._copy_cycles

    @property
    def call_cycles(self) -> int:
        """Describing the copy takes 40 cycles, and moving on to a slice 35."""
        return 40 + super().call_cycles * self.slices + (self._copy_cycles + 35 * self.slices) * self.skips

    @property
    def pair_cycles(self) -> int:
        """Each slice ends its pair, in 14 cycles, and skips the other slices' outputs in 8."""
        return super().pair_cycles + (22 * self.slices - 14) * self.skips


def best_product(
    plain: PairProduct,
    most_pairs: int,
    window_bytes: Callable[[int], int],
    cycles: Callable[[PairProduct, int], int],
    passes: Callable[[PairProduct, int], float],
) -> tuple[PairProduct, int]:
    """Returns the product and the pairs in a chunk. The three functions give a whole layer's figures for these."""
    target, wait = plain.target, reread_cycles(plain.nbytes, plain.target.flash)

    def time(product: PairProduct, pairs: int) -> int:
        return round(cycles(product, pairs) + wait * passes(product, pairs))

    def with_chunk(product: PairProduct, room: int) -> tuple[PairProduct, int]:
        return product, least_chunk(most_pairs, window_bytes, partial(time, product), target, room)

    def copies() -> Iterator[tuple[PairProduct, int]]:
        blocks, layer, (least, most) = len(plain.matrix.channels), plain.matrix.layer, SCRATCH_RANGE
        allowed = min(max(int(SCRATCH_SHARE * (layer.input.nbytes + layer.output.nbytes)), least), most)
        # A last block that overlaps must be in one slice with the block before.
        for size in sorted({blocks, *(min(max(2, nbytes // plain.block_bytes), blocks) for nbytes in SLICE_BYTES)}):
            product = Copied(plain.matrix, target, size)
            if (room := allowed - product.copy_bytes) >= window_bytes(1):
                yield with_chunk(product, room)

    direct = with_chunk(plain, MOST_SCRATCH)
    if not wait or target.goal is not Goal.SPEED:
        return direct
    best = min(copies(), key=lambda each: time(*each), default=direct)
    return best if time(*best) < (1 - LEAST_SAVING) * time(*direct) else direct
