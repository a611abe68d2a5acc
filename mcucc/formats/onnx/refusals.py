"""Why an ONNX model is refused, with the cure where there is one."""

from __future__ import annotations

from onnx import defs

from mcucc.formats.damage import quoted
from mcucc.formats.onnx.table import MICROSOFT, ML
from mcucc.ir import Origin

_MOST_LISTED = 6

_CURES = {
    "NonZero Compress Unique NonMaxSuppression": (
        "the size of its result depends on the data, and firmware needs fixed sizes; end the model before it, or use "
        "a mask with Where"
    ),
    "RandomNormal RandomNormalLike RandomUniform RandomUniformLike Bernoulli Multinomial": (
        "it draws random numbers; call model.eval() before exporting, or make the noise an input"
    ),
    "StringNormalizer StringConcat StringSplit RegexFullMatch TfIdfVectorizer DictVectorizer CategoryMapper": (
        "it works on strings, which have no fixed size; handle the text outside the model"
    ),
    "ATen PythonOp": "it stands for PyTorch code that has no ONNX form; use a newer opset, or rewrite that part",
}


def missing_operator(domain: str, name: str) -> str:
    if cure := next((cure for names, cure in _CURES.items() if name in names.split()), None):
        return cure
    if domain.startswith(MICROSOFT):
        return "it is ONNX Runtime's own operator; give the model as it was before ONNX Runtime optimised it"
    if domain not in ("", ML):
        return f"it is a custom operator of the domain {quoted(domain)}; export the model with standard operators"
    if not name.isascii() or not defs.has(name, domain):
        return "ONNX has no such operator; the file is damaged, or newer than the installed `onnx` package"
    return "mcucc does not have this operator; `mcucc ops` lists those that it has"


class Refused(Exception):
    """The causes in one graph. It is empty where a node only follows from one that was refused."""

    def __init__(self) -> None:
        self.general: list[str] = []
        self._nodes: dict[tuple[str, str], dict[Origin, None]] = {}

    def __bool__(self) -> bool:
        return bool(self.general or self._nodes)

    def add(self, origin: Origin, cause: str) -> None:
        self._nodes.setdefault((origin.op, cause), {})[origin] = None

    def extend(self, other: Refused) -> None:
        self.general += other.general
        for key, origins in other._nodes.items():
            self._nodes.setdefault(key, {}).update(origins)

    def sentences(self) -> list[str]:
        return [*self.general, *(_sentence(list(origins), cause) for (_, cause), origins in self._nodes.items())]


def _sentence(origins: list[Origin], cause: str) -> str:
    first, *others = map(str, origins)
    sentence = f"{first[0].upper()}{first[1:]}: {cause.removesuffix('.')}."
    more = f" and {len(others) - _MOST_LISTED} more" * (len(others) > _MOST_LISTED)
    return sentence + f" The same holds for {', '.join(others[:_MOST_LISTED])}{more}." * bool(others)
