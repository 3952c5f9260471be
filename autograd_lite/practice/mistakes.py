"""The table of known mistakes: where each can be made, and what it does to the chain rule."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

from autograd_lite.backprop import edges
from autograd_lite.backprop.neurons import ACTIVATIONS
from autograd_lite.backprop.steps import Step
from autograd_lite.engine import ops
from autograd_lite.practice import places
from autograd_lite.practice.places import Places, any_of, everywhere, on_edges


class Mistake(NamedTuple):
    """A way to get backprop wrong.

    `places` lists where it can be made, the widest place last. `contribution(step, upstream)` is
    what the student passes back in place of upstream × local. `cause` finishes the sentence
    "This comes from ...", with a gap for the place.
    """

    name: str
    places: Places
    contribution: Callable[[Step, float], float]
    cause: str

    @property
    def summary(self) -> str:
        """The cause in a few words, with no place and no advice."""
        return re.sub(r" \(?\{\}\)?|:.*|\.$", "", self.cause)


def is_product(step: Step) -> bool:
    """Whether the step goes to a factor. A weighted sum's bias is none."""
    node = step.node
    if node.op is ops.dot:
        *_, bias = ops.split_dot(range(len(node.parents)))
        return step.position not in bias
    return node.op in (ops.mul, ops.times)


def _has_minus(step: Step) -> bool:
    op = step.node.op
    return op is ops.neg or (op in (ops.sub, ops.div) and step.position == 1)


def _multiplies_variables(step: Step) -> bool:
    return is_product(step) and all(p.op is not ops.constant for p in step.node.parents)


def _reaches_a_weight(step: Step) -> bool:
    return is_product(step) and step.parent.op is ops.parameter


def is_activation(step: Step) -> bool:
    """Whether the step goes back through a known activation, or any function of a weighted sum."""
    op, operands = step.node.op, step.node.parents
    ends_a_neuron = len(operands) == 1 and step.parent.op is ops.dot
    return step.position == 0 and (
        op in ACTIVATIONS or (ends_a_neuron and op not in (ops.neg, ops.identity))
    )


def _at_activations(applies: places.Applies = is_activation) -> Places:
    return any_of(places.on_layers(applies), on_edges(applies))


def _scales_down(step: Step) -> bool:
    """Whether the step goes through a constant such as a squared error's ½, or a mean's 1/n."""
    op, operands = step.node.op, step.node.parents
    is_scaling = op in (ops.mul, ops.times) or (op is ops.div and step.position == 0)
    return is_scaling and operands[1 - step.position].op is ops.constant and 0 < abs(step.local) < 1


def _slope_at_output(step: Step) -> float:
    op = step.node.op
    operands = [step.node.data, *(parent.data for parent in step.node.parents[1:])]
    slope: float = op.partials(*operands, op.forward(*operands))[0]
    return slope


def _exponent(step: Step) -> float:
    """The power that the step goes through, or 1. ‖v‖² and A ⊙ A are squares too."""
    operands = step.node.parents
    if step.node.op in (ops.power, ops.pow) and step.position == 0:
        return operands[1].data or 1.0
    if step.parent.entry and is_product(step):
        lefts, rights, _ = ops.split_dot(operands)
        return 2.0 if (rights + lefts)[step.position] is step.parent else 1.0
    return 1.0


def _target_term(step: Step) -> float:
    """What the step's local derivative has only because it goes to the true class's logit."""
    node = step.node
    if node.op is ops.cross_entropy and step.position == node.parents[0].data + 1:
        return -1.0
    if node.op is ops.softmax and step.position == edges.softmax_position(node):
        return node.data
    return 0.0


# Of two mistakes that explain the answers equally well, the earlier is named.
MISTAKES = [
    Mistake(
        "overwrite",
        any_of(places.all_but_the_last, places.all_but_any_last),
        lambda step, upstream: 0.0,
        "using = in place of += {}: a node that is used more than once adds up "
        "all that comes back to it.",
    ),
    Mistake(
        "missing-path",
        any_of(places.one_or_all_but_one, places.all_but_one_path),
        lambda step, upstream: 0.0,
        "leaving out part of a sum over paths ({}): add one term for every use of a node.",
    ),
    Mistake(
        "softmax-no-target",
        on_edges(lambda step: _target_term(step) != 0),
        lambda step, upstream: upstream * (step.local - _target_term(step)),
        "using softmax's probabilities alone {}: the gradient of the logits is p − y, "
        "so subtract 1 at the true class.",
    ),
    Mistake(
        "missing-transpose",
        places.mirrored,
        lambda step, upstream: upstream * step.local,
        "leaving out a transpose {}: if z = W x, the gradient of x is Wᵀ times that of z.",
    ),
    Mistake(
        "lost-exponent",
        on_edges(lambda step: _exponent(step) != 1),
        lambda step, upstream: upstream * step.local / _exponent(step),
        "leaving the exponent out {}: it comes down as a factor, so the derivative of x² is 2x.",
    ),
    Mistake(
        "lost-fraction",
        on_edges(_scales_down),
        lambda step, upstream: upstream * math.copysign(1, step.local),
        "leaving out a constant fraction {}: a factor such as 1/2 or 1/n stays in the derivative.",
    ),
    Mistake(
        "lost-sign",
        on_edges(_has_minus),
        lambda step, upstream: upstream * -step.local,
        "dropping a minus sign {}: what is subtracted, negated or divided by has "
        "a minus in its local derivative.",
    ),
    Mistake(
        "skipped-activation",
        _at_activations(),
        lambda step, upstream: upstream,
        "leaving out the activation's derivative {}: multiply by it, as at any other node.",
    ),
    Mistake(
        "activation-at-output",
        _at_activations(),
        lambda step, upstream: upstream * _slope_at_output(step),
        "taking the activation's derivative at its output {}: take it at the "
        "input, as σ'(z) and not σ'(σ(z)).",
    ),
    Mistake(
        "input-for-output",
        _at_activations(lambda step: step.node.op in (ops.sigmoid, ops.tanh)),
        lambda step, upstream: upstream * step.node.op.partials(*[step.parent.data] * 2)[0],
        "putting the activation's input in place of its output {}: the slopes a(1 − a) of σ and "
        "1 − a² of tanh use the output a.",
    ),
    Mistake(
        "no-upstream",
        on_edges(),
        lambda step, upstream: step.local,
        "passing on the local derivative alone {}: multiply it by the upstream gradient.",
    ),
    Mistake(
        "unswapped-product",
        any_of(
            everywhere(_multiplies_variables), everywhere(_reaches_a_weight), on_edges(is_product)
        ),
        lambda step, upstream: upstream * step.parent.data,
        "using a factor's own value {}: the derivative of a product with respect "
        "to one factor is the other factor.",
    ),
    Mistake(
        "wrong-sign",
        places.each_gradient,
        lambda step, upstream: upstream * -step.local,
        "a wrong sign {}: the size is right, so check each minus. The gradient points uphill, "
        "and only the update goes against it.",
    ),
    Mistake(
        "add-not-multiply",
        on_edges(),
        lambda step, upstream: upstream + step.local,
        "adding the upstream gradient and the local derivative {}: the chain rule multiplies them.",
    ),
]
