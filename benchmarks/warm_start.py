"""Initial weights for a refiner, from a trained one with other signatures, processes and artefact types."""

from dataclasses import replace

import numpy as np

from mutaprint.fitting.neural.registry import DEFAULT_ARCHITECTURE
from mutaprint.schema.model import Model

# New input weights start small, so that the transferred network's outputs change little.
NEW_INPUT_GAIN = 0.1


def list_unit_keys(model: Model, layer: str) -> list[tuple[int, str]]:
    """A key for each input of an input layer, or each output of an output layer, in the network's order."""
    signatures, channels = model.signatures, model.channels
    components = (*signatures, *model.artefact_spectra)
    context_size = len(model.weights["first.input.weight"]) - 2 * len(channels) - 4 * len(components)
    context = tuple(map(str, range(context_size)))
    blocks = {
        "first.input": [channels, components, components, channels, components, components, context],
        "second.input": [channels, signatures, signatures],
        "draft.output": [signatures],
        "shares.output": 6 * [signatures],
        "processes.output": [tuple(process.name for process in model.processes)],
    }
    return [(index, name) for index, names in enumerate(blocks[layer]) for name in names]


def transfer_weights(source: Model, target: Model) -> Model:
    """`target` with the weights of `source` wherever both have the unit. They must have the same tissues."""
    assert source.tissues == target.tissues
    weights = DEFAULT_ARCHITECTURE.initialize_weights(target, np.random.default_rng(target.seed))
    target = replace(target, weights=weights)
    for name, array in weights.items():
        layer, parameter = name.rsplit(".", 1)
        is_input = layer.endswith("input")
        if is_input:
            array *= NEW_INPUT_GAIN
        if name not in source.weights:
            continue
        if layer.split(".")[1].isdigit() or (is_input and parameter == "bias"):
            array[:] = source.weights[name]
            continue
        source_indices = {key: index for index, key in enumerate(list_unit_keys(source, layer))}
        for index, key in enumerate(list_unit_keys(target, layer)):
            if key in source_indices:
                axis = 0 if is_input else 1
                array.swapaxes(0, axis)[index] = source.weights[name].take(source_indices[key], axis)
    return target
