import re

import pytest

import mcucc
from mcucc.verify.interpreters import Interpreter
from support.models import dense, stateful
from support.programs import DIGITS, on_host

MAIN = """int main(void) {
    static net_arena_t arena;
    memset(&arena, 0xA5, sizeof arena);
#if NET_STATE_SIZE
    static net_state_t state, fresh;
    memset(&state, 0xA5, sizeof state);
    const int status = net_self_test(&arena, &state);
    net_reset(&fresh);
    assert(!memcmp(&state, &fresh, sizeof state));
#else
    const int status = net_self_test(&arena);
#endif
    printf("%s", status == 0 ? "right" : status == NET_ERROR_SELF_TEST ? "wrong" : "failed");
}"""


def with_blank_weights(constants, kept=0):
    """As if the flash that holds the longest array had not been programmed, but for its last `kept` elements."""
    longest = max(re.findall(r"\{[^}]*\}", constants), key=len)
    blank = longest.count(",") - kept
    return constants.replace(longest, "{" + "0, " * blank + longest.split(",", blank)[-1])


@pytest.mark.parametrize("model", [DIGITS, stateful().file(), dense().file()], ids=["int8", "state", "float"])
def test_it_passes_until_the_weights_are_damaged(tmp_path, model):
    build = mcucc.build(model, tmp_path, name="net", self_test=True)
    assert "TensorFlow Lite Micro" in build.files["src/net_self_test.c"]
    assert on_host(tmp_path, MAIN, "-fsanitize=address,undefined", "-fno-sanitize-recover=all") == "right"
    (tmp_path / "src/net_constants.h").write_text(with_blank_weights(build.files["src/net_constants.h"]))
    assert on_host(tmp_path, MAIN) == "wrong"


def test_it_compares_the_outputs_if_the_constants_seem_to_be_there(tmp_path):
    build = mcucc.build(dense().file(), tmp_path, name="net", self_test=True)
    (tmp_path / "src/net_constants.h").write_text(with_blank_weights(build.files["src/net_constants.h"], kept=2))
    assert on_host(tmp_path, MAIN.replace("printf", "assert(net_has_constants());\nprintf")) == "wrong"


def test_a_build_is_not_its_own_reference(monkeypatch):
    monkeypatch.setattr(Interpreter, "is_installed", False)
    with pytest.raises(mcucc.ToolError, match="pip install tflite-micro"):
        mcucc.build(DIGITS, self_test=True)
