"""Keywords for `support.run` and `support.check`, with which they run a model's module through the loader, in QEMU."""

from pathlib import Path

import jinja2

from mcucc.emit.interface import ports
from support.runner import MACHINES

HERE = Path(__file__).parent
SLOT_OFFSET = 0x40000


def as_module(cpu, image=None):
    """`image` takes the place of the module that the build has made."""

    def linked(folder, build):
        if image:
            (folder / "module/net.bin").write_bytes(image)
        values = {"program": build.program, "options": build.options, "ports": ports(build.program)}
        template = jinja2.Template((HERE / "through_loader.c.j2").read_text(), keep_trailing_newline=True)
        (folder / "loaded.c").write_text(template.render(cpu=cpu, offset=SLOT_OFFSET, is_stored=image, **values))
        return [folder / "loaded.c"]

    flash = MACHINES[cpu].code if cpu in MACHINES else 0x8000_0000
    return {"cpu": cpu, "module": flash + SLOT_OFFSET, "model_sources": linked}
