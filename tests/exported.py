"""Run a model's ONNX file on a frame, as its user would."""

import numpy as np
import onnxruntime

from secateur.export.onnx.writing import to_onnx
from secateur.shipping.model import Model


def session_of(source):
    """Of a model, or of a file."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(to_onnx(source) if isinstance(source, Model) else source, options)


def feed(session, frame):
    def cells(column, kind):
        if kind == "tensor(double)":
            return column.to_numpy(float, na_value=np.nan)
        return column.astype(object).fillna("").map(str).to_numpy(object)

    return {each.name: cells(frame[each.name], each.type) for each in session.get_inputs()}


def assert_exported(model, frame, session=None):
    """ONNX Runtime gives the model's own predictions."""
    session = session or session_of(model)
    prediction, *probabilities = session.run(None, feed(session, frame))
    if not model.target.classes:
        np.testing.assert_allclose(prediction, model.predict(frame), rtol=1e-6, atol=1e-5)
        return
    np.testing.assert_allclose(probabilities[0], model.predict_proba(frame), atol=1e-5)
    np.testing.assert_array_equal(prediction, model.predict(frame))
