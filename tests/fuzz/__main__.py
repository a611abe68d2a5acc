"""python -m fuzz FOLDER SECONDS, with tests/ on the path. FOLDER keeps the corpus and gets the findings."""

import importlib
import os
import pkgutil
import subprocess
import sys
import time
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["mcucc"]):
    import mcucc.driver.conversion
    import mcucc.formats.onnx.model_file
    import mcucc.kernels

    for module in pkgutil.walk_packages(mcucc.kernels.__path__, "mcucc.kernels."):  # These load on first use.
        importlib.import_module(module.name)

from fuzz.campaign import Campaign
from fuzz.mutation import mutate

MAX_BYTES = 1 << 18


def main(folder, seconds):
    seeds, corpus = folder / "seeds", folder / "corpus"
    if not seeds.exists():
        for harvester in ("fuzz.seeds", "fuzz.onnx_seeds"):
            subprocess.run([sys.executable, "-m", harvester, seeds], check=True)
    corpus.mkdir(exist_ok=True)
    donors = [path.read_bytes() for path in sorted(seeds.iterdir())]
    (corpus / "first").write_bytes(donors[0])  # The other seeds come in as they are mutated.
    campaign, start = Campaign(folder / "findings"), time.monotonic()

    def examine(file):
        campaign.examine(file)
        if (elapsed := time.monotonic() - start) > seconds:
            print(f"{elapsed:.0f} s, {sum(os.times()[:4]):.0f} s of CPU:", dict(campaign.counts))
            print(f"{len(campaign.kinds)} findings", flush=True)
            os._exit(bool(campaign.kinds))  # To libFuzzer, SystemExit would be a crash.

    def mutator(file, max_size, seed):
        mutant = mutate(file, seed, donors, lambda data: atheris.Mutate(data, len(data) + 64))
        return mutant if len(mutant) <= max_size else file

    # The checks have bounds of their own on time and memory.
    flags = [
        f"-max_len={MAX_BYTES}",
        "-timeout=3600",
        "-rss_limit_mb=0",
        "-mutate_depth=2",
        f"-artifact_prefix={folder}/",
    ]
    atheris.Setup([sys.argv[0], *flags, str(corpus)], examine, custom_mutator=mutator)
    atheris.Fuzz()


main(Path(sys.argv[1]), float(sys.argv[2]))
