import pytest

from device.models import delay_line, small_network
from mcucc.toolchain import firmware


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "small network.tflite"
    path.write_bytes(small_network().file())
    return path


@pytest.fixture(scope="session")
def stateful_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "delay.tflite"
    path.write_bytes(delay_line().file())
    return path


@pytest.fixture
def sabotage(monkeypatch):
    """Makes the firmware run some C at the end of each kernel call, where it sees `layer`, `output` and `bytes`."""

    def install(statement):
        def write_sources(folder, *arguments, **keywords):
            result = original(folder, *arguments, **keywords)
            glue, call = folder / "harness/model.c", "harness_after_layer("
            glue.write_text(
                glue.read_text().replace(
                    call, f"\n#if defined(__thumb__) || defined(__riscv)\n{statement}\n#endif\n{call}"
                )
            )
            return result

        monkeypatch.setattr(firmware, "write_sources", write_sources)

    original = firmware.write_sources
    return install
