"""The table of ONNX operators, and how a node's inputs and attributes reach an operator's function.

A function takes a Builder, then the node's inputs in order, then its attributes by name. Its annotations say the rest:

- `Tensor` is any tensor, and `list[Tensor]` is a sequence. Anything else must be known at compile time.
- An attribute may stand for the parameter of the same name, since many attributes became inputs in later opsets.
- An attribute that the function does not name is refused, and so is a value that is not in its `Literal`.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import UnionType
from typing import Any, Literal, TypeAlias, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from onnx import AttributeProto, GraphProto, helper

from mcucc.formats.damage import quoted
from mcucc.formats.onnx.builder import Builder, Value
from mcucc.formats.onnx.tensors import read_tensor
from mcucc.ir import DType, Tensor
from mcucc.util.errors import Unsupported, require

Ints: TypeAlias = tuple[int, ...]
Floats: TypeAlias = tuple[float, ...]
Texts: TypeAlias = tuple[str, ...]
Results: TypeAlias = tuple[Value | None, ...]
"""Several outputs. One that nothing reads may be None, or missing at the end."""
Function = TypeVar("Function", bound=Callable[..., Value | Results])

ML, MICROSOFT = "ai.onnx.ml", "com.microsoft"

_NUMBERS = (AttributeProto.INT, AttributeProto.FLOAT, AttributeProto.INTS, AttributeProto.FLOATS)
_ATTRIBUTE_TYPES: dict[Any, tuple[int, ...]] = {
    int: (AttributeProto.INT,),
    float: (AttributeProto.FLOAT,),
    str: (AttributeProto.STRING,),
    Ints: (AttributeProto.INTS,),
    Floats: (AttributeProto.FLOATS,),
    Texts: (AttributeProto.STRINGS,),
    Tensor: (*_NUMBERS, AttributeProto.TENSOR),
    GraphProto: (AttributeProto.GRAPH,),
}


@dataclass(frozen=True)
class Reader:
    function: Callable[..., Value | Results]
    note: str
    """For `mcucc ops` and the docs: its limits."""
    attributes_of: Callable[..., Any] | None = None
    """The function of another operator, whose attributes this one takes too, as `**attributes`."""

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        own = list(inspect.signature(self.function).parameters.values())[1:]
        if not self.attributes_of:
            return own
        others = inspect.signature(self.attributes_of).parameters.values()
        return own[:-1] + [each for each in others if each.kind is each.KEYWORD_ONLY]

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.attributes_of or self.function) | get_type_hints(self.function)

    @cached_property
    def _kinds(self) -> dict[str, Any]:
        """Each parameter's annotation, without `| None`."""
        choices = {
            name: [each for each in get_args(hint) if each is not type(None)]
            for name, hint in self._hints.items()
            if get_origin(hint) in (Union, UnionType)
        }
        kinds = self._hints | {name: kinds[0] if len(kinds) == 1 else Value for name, kinds in choices.items()}
        return {each.name: kinds[each.name] for each in self._parameters}

    def attribute_causes(self, attributes: Mapping[str, AttributeProto]) -> Iterator[str]:
        """What can be said without the node's inputs."""
        for name, attribute in attributes.items():
            kind = self._kinds.get(_parameter_name(name))
            allowed = get_args(kind) if get_origin(kind) is Literal else ()
            if kind is None:
                yield f"its attribute {quoted(name)} is not supported"
            elif attribute.type not in _ATTRIBUTE_TYPES.get(type(allowed[0]) if allowed else kind, ()):
                yield f"the file is damaged: its attribute {name} has the wrong type"
            elif allowed and (value := _plain(attribute)) not in allowed:
                yield f"{name} = {quoted(str(value))} is not supported; mcucc has {', '.join(map(str, allowed))}"

    def read(self, b: Builder, inputs: Sequence[Value | None], attributes: Mapping[str, AttributeProto]) -> Results:
        given = {_parameter_name(name): attribute for name, attribute in attributes.items()}
        positional, named, rest = [], {}, list(inputs)
        for parameter in self._parameters:
            name, kind = parameter.name, self._kinds[parameter.name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                positional += [_from_input(name, kind, each) for each in rest]
                rest = []
                continue
            source = rest.pop(0) if rest and parameter.kind is not parameter.KEYWORD_ONLY else None
            if name in given:
                value = _from_attribute(b, kind, given[name])
            elif source is None and parameter.default is not parameter.empty:
                value = parameter.default
            elif source is None and type(None) in get_args(self._hints[name]):
                value = None
            else:
                value = _from_input(name, kind, source)
            if parameter.kind is parameter.KEYWORD_ONLY:
                named[name] = value
            else:
                positional.append(value)
        require(all(each is None for each in rest), f"it has {len(inputs)} inputs, and mcucc reads {len(positional)}")
        results = self.function(b, *positional, **named)
        return results if isinstance(results, tuple) else (results,)


READERS: dict[tuple[str, str], Reader] = {}
"""By domain and name. ONNX's own domain is empty."""


def reads(
    *names: str, domain: str = "", note: str = "", attributes_of: Callable[..., Any] | None = None
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        for name in names:
            assert (domain, name) not in READERS, name
            READERS[domain, name] = Reader(function, note, attributes_of)
        return function

    return register


def _parameter_name(attribute: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", attribute).lower()


def _plain(attribute: AttributeProto) -> Any:
    def decoded(value: Any) -> Any:
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    value = helper.get_attribute_value(attribute)
    return tuple(map(decoded, value)) if isinstance(value, list) else decoded(value)


def _from_attribute(b: Builder, kind: Any, attribute: AttributeProto) -> Any:
    if kind is not Tensor:
        return _plain(attribute)
    if attribute.type == AttributeProto.TENSOR:
        return b.widened(read_tensor(attribute.t))
    is_whole = attribute.type in (AttributeProto.INT, AttributeProto.INTS)
    return Tensor.constant("", np.array(_plain(attribute), np.int64 if is_whole else np.float32))


def _from_input(name: str, kind: Any, value: Value | None) -> Any:
    role = name.replace("_", " ")
    if value is None:
        raise Unsupported(f"the file is damaged: it lacks its {role}")
    if kind == Value:
        return value
    if isinstance(value, list) or kind == list[Tensor]:
        require(isinstance(value, list) and kind == list[Tensor], f"its {role} is a tensor or a sequence by mistake")
        return value
    require(value.dtype is not DType.STRING, "it works on strings, which have no fixed size; handle text outside")
    if kind is Tensor:
        return value
    cure = "export the model with static shapes, or with that value as a constant"
    require(value.is_constant, f"its {role} is computed at run time, and must be known at compile time; {cure}")
    values = tuple(map(int if kind in (int, Ints) else float, value.value.ravel().tolist()))
    require(kind in (Ints, Floats) or len(values) == 1, f"its {role} is {value}, and must be a single value")
    return values if kind in (Ints, Floats) else values[0]
