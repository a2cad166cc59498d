"""A model's rules as a list of arithmetic steps: what the likelihood kernel and the simulator are both made from."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

COMPARISONS = ("lt", "le", "eq")  # give 1 or 0
C_FUNCTIONS = ("exp", "log", "log2", "log10", "log1p", "expm1", "tanh", "pow")
# `select` takes its second argument where the first is not 0, else its third. `max` and `min` pass a NaN on.
OPERATIONS = (
    *("add", "sub", "mul", "div", "abs", "sqrt", "floor", "rint", "fmod", "max", "min", "select"),
    *COMPARISONS,
    *C_FUNCTIONS,
)


class Node(NamedTuple):
    """An operation on earlier nodes, or a leaf: `constant`, `parameter`, `state`, `win`, `loss` or `t`."""

    kind: str
    arguments: tuple[int, ...] = ()
    value: float = 0.0  # of a constant; the number of a parameter or state variable


@dataclass(frozen=True)
class Program:
    nodes: tuple[Node, ...]
    start: tuple[int, ...]  # the node that gives each state variable's first value
    learn: tuple[tuple[int, ...], ...]  # for each chosen deck, the node of each state variable's next value
    choose: tuple[int, ...]  # for each deck, the node of the value that enters the softmax
    places: tuple[str, ...] = field(default=(), compare=False)  # the line of source behind each node
    variables: tuple[str, ...] = field(default=(), compare=False)  # the names in the state, in order

    def needed_for(self, outputs: Iterable[int], given: Iterable[int] = ()) -> list[int]:
        """The nodes to compute, in order, to get `outputs` when `given` are known."""
        known, needed, waiting = set(given), set(), list(outputs)
        while waiting:
            node = waiting.pop()
            if node not in needed and node not in known:
                needed.add(node)
                waiting.extend(self.nodes[node].arguments)
        return sorted(needed)

    def upstream(self, outputs: Iterable[int]) -> set[int]:
        """These nodes and all that can reach them, directly or through the state."""
        reached = set(outputs)
        while True:
            reached = set(self.needed_for(reached))
            states = [int(self.nodes[number].value) for number in reached if self.nodes[number].kind == "state"]
            sources = {rule[state] for rule in (self.start, *self.learn) for state in states}
            if sources <= reached:
                return reached
            reached |= sources

    def effective_parameters(self) -> set[int]:
        """The numbers of the parameters that can reach a choice."""
        nodes = [self.nodes[number] for number in self.upstream(self.choose)]
        return {int(node.value) for node in nodes if node.kind == "parameter"}

    @cached_property
    def text(self) -> str:
        """Everything that decides the numbers, and nothing else."""
        return json.dumps([self.nodes, self.start, self.learn, self.choose])

    @classmethod
    def from_text(cls, text: str) -> "Program":
        nodes, start, learn, choose = json.loads(text)
        steps = tuple(Node(kind, tuple(arguments), value) for kind, arguments, value in nodes)
        return cls(steps, tuple(start), tuple(map(tuple, learn)), tuple(choose))
