"""Fitted models as plain arrays, and the code that predicts with them. It needs only NumPy and Numba.

    matrix -> features (blocks of derived columns) -> shape -> link -> fit -> blend

A new kind of block or shape is one module here, and one translator in `secateur.export.onnx`.
"""
