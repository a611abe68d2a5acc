"""What an operator says of itself agrees with the rest of its entry."""

from mcucc.ir import DType
from mcucc.ops import OPERATORS
from mcucc.ops.core.traits import OutputScale


def test_an_operator_with_an_integer_form_takes_int8():
    for operator in OPERATORS.values():
        assert operator.output_scale is OutputScale.NO_INTEGER_FORM or DType.INT8 in operator.types, operator.name


def test_fixed_outputs_cover_every_quantised_type():
    for operator in OPERATORS.values():
        quantized = {DType.INT8, DType.UINT8, DType.INT16} & set(operator.types)
        wanted = quantized if operator.output_scale is OutputScale.FIXED else set()
        assert set(operator.fixed_outputs) == wanted, operator.name
