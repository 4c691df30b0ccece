"""One hidden layer and one output: what it computes, and its derivatives.

The parameters are one vector, in blocks as long as the hidden layer: the weights from each input,
the hidden biases and the weights to the output. The output's bias comes last.
"""

from typing import Literal, NamedTuple, get_args

import numpy as np

from paperpace_strategies.compiled import kernel
from paperpace_strategies.features.samples import Floats
from paperpace_strategies.perceptron.algebra import add_multiple

Activation = Literal["linear", "tanh", "sigmoid", "relu"]
ACTIVATIONS: tuple[Activation, ...] = get_args(Activation)
_TANH, _SIGMOID, _RELU = map(ACTIVATIONS.index, ("tanh", "sigmoid", "relu"))
_FIRST_WEIGHTS = 0.1


class Network(NamedTuple):
    """The shape of a network. The two activations are indexes into `ACTIVATIONS`."""

    inputs: int
    hidden: int
    activation: int
    output: int

    @classmethod
    def of(cls, inputs: int, hidden: int, activation: Activation, output: Activation) -> "Network":
        return cls(inputs, hidden, ACTIVATIONS.index(activation), ACTIVATIONS.index(output))

    def first_parameters(self, seed: int) -> Floats:
        count = (self.inputs + 2) * self.hidden + 1
        return np.random.default_rng(seed).uniform(-_FIRST_WEIGHTS, _FIRST_WEIGHTS, count)


@kernel
def forward(network: Network, parameters: Floats, x: Floats) -> tuple[Floats, Floats]:
    """Give the output for each row of x, and each hidden unit's value for each row.

    No row's result depends on the others, to the bit. Inner loops run along the rows, which lets
    them use vector instructions without reordering any sum.
    """
    inputs, hidden, rows = network.inputs, network.hidden, len(x)
    units, outputs = np.empty((hidden, rows)), np.empty(rows)
    for i in range(rows):
        outputs[i] = parameters[-1]
    for j in range(hidden):
        unit, bias = units[j], parameters[inputs * hidden + j]
        for i in range(rows):
            unit[i] = bias
        for k in range(inputs):
            add_multiple(unit, parameters[k * hidden + j], x[:, k])
        _activate(network.activation, unit)
        add_multiple(outputs, parameters[(inputs + 1) * hidden + j], unit)
    _activate(network.output, outputs)
    return outputs, units


@kernel
def derivatives(
    network: Network, parameters: Floats, x: Floats, outputs: Floats, units: Floats
) -> Floats:
    """Give Jᵀ, the outputs' slopes with a row for each parameter, from what `forward` gave."""
    inputs, hidden, rows = network.inputs, network.hidden, len(x)
    slopes = np.empty((len(parameters), rows))
    by_output = slopes[-1]
    for i in range(rows):
        by_output[i] = _slope(network.output, outputs[i])
    for j in range(hidden):
        weight = (inputs + 1) * hidden + j
        unit, by_unit, strength = units[j], slopes[inputs * hidden + j], parameters[weight]
        for i in range(rows):
            by_unit[i] = by_output[i] * strength * _slope(network.activation, unit[i])
        _multiply(slopes[weight], by_output, unit)
        for k in range(inputs):
            _multiply(slopes[k * hidden + j], by_unit, x[:, k])
    return slopes


@kernel
def _multiply(products: Floats, left: Floats, right: Floats) -> None:
    for i in range(len(products)):
        products[i] = left[i] * right[i]


@kernel
def _activate(activation: int, values: Floats) -> None:
    if activation == _TANH:
        for i in range(len(values)):
            values[i] = _tanh(values[i])
    elif activation == _SIGMOID:
        for i in range(len(values)):
            values[i] = 0.5 + 0.5 * _tanh(0.5 * values[i])
    elif activation == _RELU:
        for i in range(len(values)):
            values[i] = max(values[i], 0.0)


@kernel
def _tanh(x: float) -> float:
    """Within 1e-15 of math.tanh, which cannot use vector instructions and takes ten times as long.

    Lambert's continued fraction gives tanh u = a/b for u = x/16, and tanh 2u = 2ab / (a² + b²).
    """
    u = min(max(x, -20.0), 20.0) / 16
    s = u * u
    a = u * (135135 + s * (17325 + s * (378 + s)))
    b = 135135 + s * (62370 + s * (3150 + s * 28))
    for _ in range(4):
        a, b = 2 * a * b, a * a + b * b
    return min(max(a / b, -1.0), 1.0)


@kernel
def _slope(activation: int, value: float) -> float:
    """The derivative of an activation, from its value."""
    if activation == _TANH:
        return 1.0 - value * value
    if activation == _SIGMOID:
        return value * (1.0 - value)
    if activation == _RELU:
        return 1.0 if value > 0 else 0.0
    return 1.0
