"""Write an ONNX graph as NumPy-like expressions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

DOUBLE, INT64 = TensorProto.DOUBLE, TensorProto.INT64
ML, RUNTIME = "ai.onnx.ml", "com.microsoft"
OPSETS = {"": 21, ML: 5, RUNTIME: 1}


def _operator(name: str, swapped: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    def apply(own: "Tensor", other: Any) -> "Tensor":
        # A number or an array on the other side is taken as doubles.
        other = other if isinstance(other, Tensor) else np.asarray(other, np.float64)
        return own.graph.op(name, *((other, own) if swapped else (own, other)))

    return apply


@dataclass(frozen=True, eq=False)
class Tensor:
    graph: "Graph"
    name: str

    # NumPy must leave `array * tensor` to this class.
    __array_ufunc__ = None
    __add__, __radd__ = _operator("Add"), _operator("Add", True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", True)
    __lt__, __le__ = _operator("Less"), _operator("LessOrEqual")
    __gt__, __ge__ = _operator("Greater"), _operator("GreaterOrEqual")
    __matmul__, __pow__, __and__, __or__ = map(_operator, ("MatMul", "Pow", "And", "Or"))
    equals, minimum, maximum = map(_operator, ("Equal", "Min", "Max"))

    def op(self, name: str, *others: Any, **attributes: Any) -> "Tensor":
        """Any operator, with this as its first input: `x.op("Exp")`."""
        return self.graph.op(name, self, *others, **attributes)

    def where(self, chosen: Any, other: Any) -> "Tensor":
        """Of a condition, between doubles."""
        sides = (
            each if isinstance(each, Tensor) else np.asarray(each, np.float64) for each in (chosen, other)
        )
        return self.op("Where", *sides)

    def doubles(self) -> "Tensor":
        return self.op("Cast", to=DOUBLE)

    def integers(self) -> "Tensor":
        return self.op("Cast", to=INT64)

    def take(self, indices: Any, axis: int = 1) -> "Tensor":
        return self.op("Gather", np.asarray(indices, np.int64), axis=axis)

    def look_up(self, table: np.ndarray) -> "Tensor":
        """table[self], where this holds whole numbers."""
        return self.graph.op("Gather", table, self.integers())

    def part(self, start: int, stop: int, axis: int = 1) -> "Tensor":
        return self.op("Slice", [int(start)], [int(stop)], [axis])

    def per_row(self, *shape: int) -> "Tensor":
        """Reshaped to (rows, *shape)."""
        return self.op("Reshape", [0, *map(int, shape)])

    def with_axis(self, axis: int) -> "Tensor":
        return self.op("Unsqueeze", [axis])

    def sum(self, axis: int, keep: bool = False) -> "Tensor":
        return self.op("ReduceSum", [axis], keepdims=int(keep))

    def each_row(self, values: np.ndarray) -> "Tensor":
        """`values` repeated for each row of this."""
        shape = self.op("Shape", end=1).op("Concat", list(values.shape), axis=0)
        return self.graph.op("Expand", values[None], shape)


def concatenate(tensors: Iterable[Tensor], axis: int = 1) -> Tensor:
    first, *others = tensors
    return first.op("Concat", *others, axis=axis) if others else first


def count_at_most(tables: np.ndarray, X: Tensor) -> Tensor:
    """For each cell of (rows, columns), how many in its column's sorted row of `tables` are no larger."""
    steps = tables.shape[1].bit_length()
    padded = np.full((len(tables), 2**steps), np.nan)
    padded[:, : tables.shape[1]] = tables
    first = np.arange(len(tables)) * 2.0**steps
    found = X.each_row(first)
    for step in 2 ** np.arange(steps)[::-1]:
        found = found + ((found + (step - 1)).look_up(padded.ravel()) <= X).doubles() * step
    return found - first


class Graph:
    """`prefix` starts the names of inner values. `sparse` says that the model was trained on sparse rows."""

    def __init__(self, prefix: str, sparse: bool) -> None:
        self.prefix, self.sparse = prefix, sparse
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.domains = {""}
        # What has been translated already, by the part's digest and its input's name.
        self.translated: dict[tuple[bytes, str], Tensor] = {}
        self._numbers = count()
        self._known: dict[tuple[Any, ...], Tensor] = {}

    def op(self, name: str, *inputs: Any, **attributes: Any) -> Tensor:
        return self.outputs(1, name, *inputs, **attributes)[0]

    def outputs(
        self, number: int, name: str, *inputs: Any, domain: str = "", **attributes: Any
    ) -> list[Tensor]:
        """Of an operator that has several. An input that is no Tensor becomes a constant, of its own type."""
        names = [(each if isinstance(each, Tensor) else self.constant(each)).name for each in inputs]
        results = [self.fresh() for _ in range(number)]
        attributes = {
            key: numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
            for key, value in attributes.items()
        }
        self.nodes.append(
            helper.make_node(name, names, [t.name for t in results], domain=domain, **attributes)
        )
        self.domains.add(domain)
        return results

    def constant(self, value: Any) -> Tensor:
        array = np.asarray(value)
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._known:
            self._known[key] = self.fresh()
            array = array.astype(object) if array.dtype.kind == "U" else array
            self.constants.append(numpy_helper.from_array(array, self._known[key].name))
        return self._known[key]

    def fresh(self) -> Tensor:
        return Tensor(self, f"{self.prefix}{next(self._numbers)}")

    def in_blocks(
        self, X: Tensor, rows: int, body: Callable[[Tensor], Tensor], shape: Sequence[int]
    ) -> Tensor:
        """`body` of so many rows at a time, to bound its memory. It gives (rows, *shape) doubles."""

        def add_block(turn: Tensor, done: Tensor) -> Tensor:
            start = turn.op("Mul", rows).with_axis(0)
            return concatenate([done, body(X.op("Slice", start, start.op("Add", rows), [0]))], 0)

        turns = X.op("Shape").take(0, axis=0).op("Add", rows - 1).op("Div", rows)
        return self.loop(turns, np.empty((0, *shape)), add_block, [None, *shape])

    def loop(
        self,
        turns: Any,
        start: Any,
        step: Callable[[Tensor, Tensor], Tensor],
        shape: Sequence[int | None] | None = None,
    ) -> Tensor:
        """Repeat `state = step(turn, state)`, on doubles."""
        outer, translated = self.nodes, self.translated
        self.nodes, self.translated = [], {}
        turn, going, state = self.fresh(), self.fresh(), self.fresh()
        still_going, next_state = going.op("Identity"), step(turn, state)
        inner, self.nodes, self.translated = self.nodes, outer, translated

        def described(flag: Tensor, doubles: Tensor) -> list[Any]:
            return [describe(flag.name, TensorProto.BOOL, []), describe(doubles.name, DOUBLE, shape)]

        describe = helper.make_tensor_value_info
        inputs = [describe(turn.name, INT64, []), *described(going, state)]
        body = helper.make_graph(inner, self.fresh().name, inputs, described(still_going, next_state))
        return self.op("Loop", turns, True, start, body=body)
