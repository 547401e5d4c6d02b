"""SPRINT's lists: each entry carries its class, and each leaf has lists of its own."""

from collections.abc import Iterator

import numpy as np

from sortal.arrays import Floats, Ints
from sortal.data.table import Table
from sortal.trees.lists import kernels
from sortal.trees.lists.budget import Budget
from sortal.trees.lists.shards import Key, Shard, unpacked
from sortal.trees.lists.tapes import Tape


class PartitionedShard(Shard):
    _leaves: list[dict[Key, Tape]]

    @property
    def _width(self) -> int:
        return 2 + self._weighted

    @classmethod
    def windows(cls, n_rows: int, budget: Budget) -> list[range]:
        starts = range(0, n_rows, budget.window_rows)
        return [range(start, min(start + budget.window_rows, n_rows)) for start in starts]

    def _admit(self, table: Table, first_row: int) -> Floats:
        entries, rows = np.empty((len(table), self._width)), first_row + np.arange(len(table))
        entries[:, kernels.TAG] = rows << kernels.ROW_SHIFT | table.labels << 1
        entries[:, kernels.WEIGHT :] = table.weights[:, None]
        return entries

    def _keep(self, lists: dict[Key, Tape]) -> None:
        self._leaves = [lists]

    def _chunks(self, key: Key, slot_of: Ints) -> Iterator[tuple[Floats, Ints]]:
        for leaf in np.flatnonzero(slot_of >= 0).tolist():
            if key in self._leaves[leaf]:
                for entries in self._leaves[leaf][key].chunks():
                    yield entries, np.full(len(entries), slot_of[leaf], np.int32)

    def divide(self, routing: bytes, window: range, children: Ints) -> None:
        """Passes before the last only flag their rows, so that the children's lists stay sorted."""
        bits, is_last = unpacked(routing), window.stop == self.source.n_rows
        divided: list[dict[Key, Tape]] = [{} for _ in range(children.max() + 1)]
        for lists, pair in zip(self._leaves, children.tolist(), strict=True):
            for key, tape in lists.items():
                if max(pair) < 0:
                    if is_last:
                        tape.erase()
                elif is_last:
                    for child, half in self._halves(tape, bits, window, pair).items():
                        divided[child][key] = half
                else:
                    lists[key] = Tape(self.disk, self._width)
                    for entries in tape.drained():
                        kernels.flag(entries, bits, window.start)
                        lists[key].append(entries)
        if is_last:
            self._leaves = divided

    def _halves(self, tape: Tape, bits: Ints, window: range, pair: list[int]) -> dict[int, Tape]:
        """The lists of those of the two children that are leaves of the next level."""
        halves = {child: Tape(self.disk, self._width) for child in pair if child >= 0}
        for entries in tape.drained():
            kernels.flag(entries, bits, window.start)
            lights = np.empty_like(entries)
            n_light = kernels.halve(entries, lights)
            parts = entries[: len(entries) - n_light], lights[:n_light]
            for child, part in zip(pair, parts, strict=True):
                if child >= 0:
                    halves[child].append(part)
        return halves

    def clear(self) -> None:
        for lists in self._leaves:
            for tape in lists.values():
                tape.erase()
