"""LSH_PROJECTION and HASHTABLE_LOOKUP, against LiteRT."""

import numpy as np
import pytest

from support import Net, check, litert


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus"])
def test_projections_and_lookups(cpu):
    net = Net()
    # A key is an item and 4 bytes. The hash changes its method at 8, 17, 33 and 65.
    for index, size in enumerate([1, 3, 4, 12, 13, 28, 29, 60, 61, 124, 125, 200]):
        seeds, weights = np.float32(net.rng.random((3, 7))), [np.float32(net.rng.normal(size=3))]
        operands = seeds, net.input("int8", (3, size)), *weights[: index % 3]
        net.add("LSH_PROJECTION", *operands, like=net.tensor("int32"), type=("DENSE", "SPARSE")[index % 2])
    for shape, dtype in [((1,), "int32"), ((67, 3), "float32"), ((40, 2, 3), "int8")]:
        keys = np.int32(np.sort(net.rng.choice(200, shape[0], replace=False)) - 100)
        outputs = [net.tensor(dtype, (30, *shape[1:])), net.tensor("uint8", (30,), scale=0)]
        net.add("HASHTABLE_LOOKUP", net.input("int32", (30,)), keys, net.input(dtype, shape), output=outputs)
    check(net, litert, cpu=cpu)
