"""Many prompts as one token tree, so that a shared prefix is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

ROOT = -1


@dataclass
class TokenTree:
    """Nodes in order of creation. A node attends to its ancestors and itself, as in its own prompt."""

    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    _children: dict[tuple[int, int], int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.tokens)

    def copy(self) -> TokenTree:
        return TokenTree(self.tokens.copy(), self.parents.copy(), self._children.copy())

    def add(self, tokens: Sequence[int]) -> list[int]:
        """Add a prompt and return the node of each of its tokens."""
        path, node = [], ROOT
        for token in tokens:
            if (node, token) not in self._children:
                self._children[node, token] = self._add_node(node, token)
            node = self._children[node, token]
            path.append(node)
        return path

    def duplicate(self, node: int) -> int:
        """A second copy of a node, which no prompt shares, so that it can be perturbed alone."""
        return self._add_node(self.parents[node], self.tokens[node])

    def attention_mask(self) -> NDArray[np.bool_]:
        """Row i marks the nodes that node i attends to; its count, less one, is the node's position."""
        attends = np.eye(len(self), dtype=bool)
        for node, parent in enumerate(self.parents):
            if parent != ROOT:
                attends[node] |= attends[parent]
        return attends

    def _add_node(self, parent: int, token: int) -> int:
        self.tokens.append(token)
        self.parents.append(parent)
        return len(self.tokens) - 1
