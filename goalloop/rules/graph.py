"""The one dependency graph: circles, waves and root blockers."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

Edges = Mapping[str, Sequence[str]]


def circles(edges: Edges) -> Iterator[list[str]]:
    """Each circle as a path that ends where it starts, following "depends on"."""
    order = {name: index for index, name in enumerate(edges)}
    remaining = {name: [other for other in wanted if other in edges] for name, wanted in edges.items() if wanted}
    while True:
        try:
            TopologicalSorter(remaining).prepare()
        except CycleError as found:
            circle = found.args[1][:0:-1]
            first = circle.index(min(circle, key=order.__getitem__))
            yield [*circle[first:], *circle[: first + 1]]
            for name in circle:
                del remaining[name]
        else:
            return
