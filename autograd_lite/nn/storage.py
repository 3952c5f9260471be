"""Saving an `MLP` as JSON and loading it again. docs/model-format.md describes the file."""

import json
import math
from pathlib import Path
from typing import Any

from autograd_lite.engine.rows import flatten
from autograd_lite.files import PathLike, write_whole
from autograd_lite.nn.fitted import Fitted, fitted, remember
from autograd_lite.nn.layers import MLP, Layer, Neuron
from autograd_lite.nn.options import ACTIVATIONS, activation_name

FORMAT = "autograd-lite-model"
VERSION = 1
_OTHER_WAY = "save its state_dict() with json, and call load_state_dict on a new model"


def save(model: MLP, path: PathLike) -> None:
    """Write the model's shape, activations and exact weights. A failure spares an old file."""
    parameters = model.parameters() if isinstance(model, MLP) else []
    if not parameters or not _is_plain(model, len(parameters)):
        raise TypeError(
            f"nn.save stores a plain MLP, not this {type(model).__name__}: {_OTHER_WAY}"
        )
    for parameter in parameters:
        if not math.isfinite(parameter.data):
            raise ValueError(f"the model is not saved: {parameter.label} is {parameter.data}")
    document = {
        "format": FORMAT,
        "version": VERSION,
        "inputs": len(model.layers[0].neurons[0].w),
        "layers": [_describe(layer) for layer in model.layers],
        "state": model.state_dict(),
    }
    columns, threshold = fitted(model)
    if columns and all(isinstance(name, (str, int)) for name in columns):
        document["columns"] = columns
    if threshold is not None:
        document["threshold"] = threshold
    write_whole(path, json.dumps(document, indent=1) + "\n")


def load(path: PathLike) -> MLP:
    """The `MLP` that `save` wrote. Nothing in the file is run."""
    content = Path(path).expanduser().read_bytes()
    try:
        return _rebuild(json.loads(content))
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = f"it is cut short or is not JSON ({error})"
    except KeyError as error:
        cause = f"it lacks the entry {error}"
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        cause = str(error)
    raise ValueError(f"cannot load the model in {path}: {cause}")


def _is_plain(model: MLP, parameters: int) -> bool:
    """Whether a new MLP with the same weights would compute the same function."""
    inside = sum(len(layer.parameters()) for layer in model.layers)
    return (
        type(model).__call__ is MLP.__call__
        and all(type(layer) is Layer for layer in model.layers)
        and all(type(neuron) is Neuron for layer in model.layers for neuron in layer.neurons)
        and parameters == inside
    )


def _describe(layer: Layer) -> dict[str, Any]:
    first = layer.neurons[0]
    name = activation_name(first.activation)
    if any(neuron.activation is not ACTIVATIONS.get(name or "") for neuron in layer.neurons):
        raise ValueError(
            f"a file can name one built-in activation for each layer, but {name} here is not "
            f"autograd_lite's own: {_OTHER_WAY}"
        )
    return {
        "units": len(layer.neurons),
        "activation": name,
        "bias": first.b is not None,
        "fused": first.fused,
    }


def _rebuild(document: Any) -> MLP:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it is not a model that nn.save wrote")
    if document["version"] != VERSION:
        raise ValueError(
            f"it has format version {document['version']!r}, and this release reads version "
            f"{VERSION}; a newer autograd_lite may open it"
        )
    described, state = document["layers"], document["state"]
    widths = [document["inputs"], *(layer["units"] for layer in described)]
    layers = []
    for k, layer in enumerate(described):
        nin, nout = widths[k : k + 2]
        # Checked before building, so that a wrong width cannot ask for more than the file holds.
        rows = state[f"{2 * k}.weight"]
        if len(rows) != nout or any(len(row) != nin for row in rows):
            raise ValueError(f"{2 * k}.weight has the wrong shape: it should be {nout} × {nin}")
        layers.append(
            Layer(nin, nout, layer["activation"], layer["bias"], "uniform", 0, layer["fused"])
        )
    model = MLP.from_layers(layers)
    model.load_state_dict(state)
    if not all(map(math.isfinite, flatten(list(state.values())))):
        raise ValueError("a weight is not a finite number")
    threshold = float(document["threshold"]) if "threshold" in document else None
    remember(model, Fitted(tuple(document.get("columns", ())), threshold))
    return model
