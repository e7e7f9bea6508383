"""A model as one ONNX file, from raw columns to probabilities and labels. All its numbers are doubles.

Each module of `secateur.model` has one of the same name here, whose `@translates` functions repeat its parts:

- a block takes (rows, columns) and gives (rows, width);
- a shape takes (rows, columns) and gives its scores, as (rows, members, outputs).
"""
