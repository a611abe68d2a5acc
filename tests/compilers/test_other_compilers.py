"""The portable code under a compiler that is neither GCC nor Clang. Clang stands in, with its macros taken away."""

import pytest

import mcucc
from support import check
from support.models import streamed
from support.programs import DIGITS, WARNINGS, call

NOT_GNU = ["-U__GNUC__", "-U__clang__"]
PLAIN_C = [*NOT_GNU, "-U__has_attribute", "-Wno-builtin-macro-redefined"]


def preprocessed(folder, *flags, status=0):
    mcucc.build(DIGITS, folder, name="net")
    return call(folder, "clang", *flags, "-E", "-P", "src/net.c", status=status)


def test_may_alias_is_kept_where_the_compiler_has_it(tmp_path):
    assert "may_alias" in preprocessed(tmp_path, *NOT_GNU, "-std=c99")
    call(tmp_path, "clang", *NOT_GNU, *WARNINGS, "-c", "src/net.c")


@pytest.mark.parametrize(
    ("flags", "cure"), [([], "define NET_NO_STRICT_ALIASING"), (["-DNET_NO_STRICT_ALIASING"], "Define NET_ALIGNED")]
)
def test_what_c99_cannot_say_is_asked_for(tmp_path, flags, cure):
    assert cure in preprocessed(tmp_path, *PLAIN_C, "-std=c99", *flags, status=1)


@pytest.mark.parametrize("alignment", ["-std=c11", "-DNET_ALIGNED=__attribute__((aligned(4)))"])
def test_the_cures_give_tflms_bits(alignment):
    flags = [*PLAIN_C, "-fno-strict-aliasing", "-DNET_NO_STRICT_ALIASING", alignment, "-O2", "-Wno-unused-function"]
    check(streamed(), compiler="clang", flags=flags)
