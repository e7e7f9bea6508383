"""A whole model as an ONNX file."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper

from secateur.errors import InputError
from secateur.export.onnx.blend import blended
from secateur.export.onnx.graph import DOUBLE, OPSETS, Graph, Tensor, concatenate
from secateur.export.onnx.inputs import matrix_columns
from secateur.export.onnx.recall import recalled
from secateur.export.onnx.translation import Untranslatable, translate
from secateur.model.ensemble import Ensemble
from secateur.model.fit import output_width
from secateur.shipping.model import Model
from secateur.tables.schema import Column

OUTPUTS = ("prediction", "probabilities")
IR_VERSION = 10


def to_onnx(model: Model) -> bytes:
    schema, predictor, classes = model.schema, model.predictor, len(model.target.classes)
    _refuse(
        [f"{name} is another tool's model, read from a column" for name in predictor.external]
        + [f"{m.name} is a {type(m.estimator).__name__}, which runs only in Python" for m in predictor.given]
    )
    columns = schema.columns or [Column(name, "number") for name in schema.names]
    names = input_names([column.name for column in columns])
    prefix = "_"
    while any(name.startswith(prefix) for name in names):
        prefix += "_"
    graph = Graph(prefix, sparse=schema.sparse_width is not None)
    X = concatenate(matrix_columns(c, Tensor(graph, name)) for c, name in zip(columns, names, strict=True))
    outputs = blended(predictor.blend, _members(predictor, X), output_width(classes))
    if predictor.recall:
        outputs = recalled(predictor.recall, X, outputs)
    results: list[tuple[Tensor, int, list[str | int]]]
    results = _classified(model, outputs) if classes else [(outputs.take(0), DOUBLE, ["rows"])]

    inputs = [
        helper.make_tensor_value_info(
            name, DOUBLE if column.kind == "number" else TensorProto.STRING, ["rows"]
        )
        for column, name in zip(columns, names, strict=True)
    ]
    described = []
    for name, (tensor, kind, shape) in zip(OUTPUTS, results, strict=False):
        graph.nodes.append(helper.make_node("Identity", [tensor.name], [name]))
        described.append(helper.make_tensor_value_info(name, kind, shape))
    if sum(each.ByteSize() for each in graph.nodes + graph.constants) > onnx.checker.MAXIMUM_PROTOBUF:
        raise InputError("The model would pass ONNX's limit of 2 GB. Train a smaller one, with max_models.")
    file = helper.make_model(
        helper.make_graph(graph.nodes, model.method, inputs, described, graph.constants),
        opset_imports=[helper.make_opsetid(domain, OPSETS[domain]) for domain in sorted(graph.domains)],
        ir_version=IR_VERSION,
        producer_name="secateur",
    )
    facts = {"target": model.target.name, "classes": json.dumps(model.classes_.tolist(), ensure_ascii=False)}
    helper.set_model_props(file, facts)
    return file.SerializeToString()


def input_names(columns: list[str]) -> list[str]:
    """The columns' own, except that ONNX lets no input be nameless or share an output's name."""
    names = []
    for name in columns:
        if name in ("", *OUTPUTS):
            while name in columns:
                name += "_input"
        names.append(name)
    return names


def _members(predictor: Ensemble, X: Tensor) -> Tensor:
    members, reasons = [], []
    for fit in predictor.fits:
        try:
            members.append(translate(fit, X))
        except Untranslatable as reason:
            reasons += [f"{name} {reason}" for name in fit.names]
    _refuse(reasons)
    return concatenate(members)


def _refuse(reasons: list[str]) -> None:
    if reasons:
        raise InputError(f"This model cannot be exported to ONNX: {'; '.join(reasons)}.")


def _classified(model: Model, outputs: Tensor) -> list[tuple[Tensor, int, list[str | int]]]:
    """The labels and the probabilities, each with its type and shape."""
    labels, decision, outputs = model.classes_, model.decision, outputs.minimum(1)
    if len(labels) == 2:
        chosen, probabilities = outputs.take(0) > decision.threshold, concatenate([1 - outputs, outputs])
    else:
        merits = outputs if decision.priors is None else outputs / decision.priors
        chosen, probabilities = merits.op("ArgMax", axis=1, keepdims=0), outputs
    if labels.dtype == object:
        labels, kind = np.array([str(label) for label in labels]), TensorProto.STRING
    else:
        kind = helper.np_dtype_to_tensor_dtype(labels.dtype)
    return [(chosen.look_up(labels), kind, ["rows"]), (probabilities, DOUBLE, ["rows", len(labels)])]
