"""Any set of kernels may meet in one C file."""

import re
from collections import Counter

from support.programs import REPOSITORY


def test_no_macro_is_defined_in_two_headers():
    headers = (path.read_text() for path in REPOSITORY.glob("runtime_c/**/*.h"))
    counts = Counter(name for text in headers for name in set(re.findall(r"#define (\w+)", text)))
    assert counts["MCUCC_KERNEL"] == 1
    assert [name for name, count in counts.items() if count > 1] == []
