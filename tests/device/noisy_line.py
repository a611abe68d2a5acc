"""Verifications of a stateful model over a line that drops, repeats and corrupts bytes.

CI runs a few. For the long run: pytest tests/device/noisy_line.py
"""

import json

import numpy as np

import mcucc
from device.models import delayed_frames
from device.wires import Noise, emulated_board


def verify_through_noise(command, model, folder, right, wrong):
    firmware = mcucc.build(model, board="stm32").firmware
    to_board, to_host, retries = Noise(seed=1), Noise(seed=2), 0
    with emulated_board(firmware.board, firmware.bin, to_board, to_host) as port:
        for seed in range(right + wrong):
            arrays = delayed_frames(seed)
            if seed >= right:
                arrays["out0"][seed % 4, seed] ^= 1
            np.savez(folder / "data.npz", **arrays)
            where = ["--board", "stm32", "--port", port, "--timeout", 60]
            done = command("verify", model, *where, "--data", folder / "data.npz", "--json")
            assert done.status == (seed >= right), done.err
            verdict = json.loads(done.out)
            retries += verdict["retries"]
            if seed >= right:
                assert (verdict["difference"]["frame"], verdict["difference"]["position"]) == (seed % 4, [seed])
    assert min(to_board.count, to_host.count, retries) >= right
    return to_board.count + to_host.count, retries


def test_200_right_and_20_wrong(command, stateful_model, tmp_path):
    damaged, retries = verify_through_noise(command, stateful_model, tmp_path, right=200, wrong=20)
    print(f"{damaged} bytes were damaged, and {retries} requests sent again")
