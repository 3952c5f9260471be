"""Pass 3: the backward sweep, a loop at a time.

An entrywise loop is multiplied by the local derivatives that the engine's rules give. Sums,
products and lookups are linear in each operand, so their backward pass is their own transpose.
Where a number that is the same for all rows is used by each, its gradient is a sum over the rows.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from autograd_lite.compiler.graph import lookup
from autograd_lite.compiler.loops import FEW, Ints, Loop, Loops, Stage, scatter
from autograd_lite.compiler.passes.group import WITH_EXPONENT
from autograd_lite.compiler.passes.rules import Slope, slopes
from autograd_lite.engine import ops


class Share(NamedTuple):
    """Terms of the gradient: `terms[m]` is one of those of the number `targets[m]`."""

    targets: Ints
    terms: Ints


class _Product(NamedTuple):
    """The gradient of one side of some dots: each dot's gradient, times its other side."""

    target: Ints
    side: int
    by_row: bool
    upstreams: list[Ints]
    others: list[Ints]


class Gradient:
    """Adds to a program the loops for the gradient of `root`, along the `wanted` shared leaves."""

    def __init__(self, new: Loops, root: Ints, wanted: Ints) -> None:
        self.new, self.wanted = new, wanted
        self.root = new.add(ops.identity, (root,), (1,), Stage.ROW) if len(new.columns) else root
        self.forward = list(new.loops)
        self.moving = np.zeros(new.size, bool)  # the numbers that change when a wanted one does
        self.moving[wanted] = True
        for loop in self.forward:
            if any(self.moving[operand].any() for operand, _ in self._edges(loop)):
                self.moving[loop.ids] = True
        self.has_branches, reached = False, new.sources(self.root)
        for position, loop in reversed(list(enumerate(self.forward))):
            for operand, slope in self._edges(loop) if position in reached else ():
                reached |= new.sources(operand)
                if loop.op is lookup or (slope and slope.is_on):
                    self.has_branches |= bool(self.moving[operand].any())
        self.reached = np.zeros(new.size, bool)  # the leaves that the sweep came to
        self._open: dict[tuple[int, int], Ints] = {}  # for each edge, where a path leads through

    def paths(self) -> Ints:
        """For each wanted leaf, 0 if no path to it is switched on all the way."""
        return _Sweep(self, counting=True).run()

    def slopes(self, careful: bool) -> Ints:
        """The gradient, summed over the rows if there are any.

        With care, an edge that is switched off passes nothing, not even 0 × inf = nan. Without,
        the code is quicker, and gives the same wherever it gives no nan.
        """
        if careful and self.has_branches and not self._open:
            self.paths()
        return _Sweep(self, careful=careful and self.has_branches).run()

    def _edges(self, loop: Loop) -> Iterator[tuple[Ints, Slope | None]]:
        if loop.is_entrywise:
            rules = zip(loop.operands, self.rules(loop), strict=True)
            yield from ((operand, slope) for operand, slope in rules if slope)
        elif loop.op is not ops.peak:
            yield from ((operand, None) for operand in loop.operands[loop.op is lookup :])

    def rules(self, loop: Loop) -> list[Slope | None]:
        """An entrywise loop's slope along each operand."""
        exponent = self.new.number(loop.operands[-1]) if loop.op in WITH_EXPONENT else None
        return slopes(loop.op, len(loop.operands), exponent)


class _Sweep:
    """One pass from the root to the leaves. If `counting`, every slope that is on counts as 1."""

    def __init__(self, gradient: Gradient, counting: bool = False, careful: bool = False) -> None:
        self.gradient, self.new, self.moving = gradient, gradient.new, gradient.moving
        self.counting, self.careful = counting, careful
        self.pooled: dict[Loop, Ints] = {}
        # By the position of the targets' loop, and whether the terms are those of one row.
        self.shares: dict[tuple[int, bool], list[Share]] = defaultdict(list)
        # Products that are put off until they are needed, so that all with one target are one.
        self.products: dict[int, dict[Hashable, _Product]] = defaultdict(dict)

    def run(self) -> Ints:
        new, forward = self.new, self.gradient.forward
        self._send(self.gradient.root, new.full(1, 1.0), bool(len(new.columns)))
        for position in reversed(range(1, len(forward))):
            loop = forward[position]
            if share := self._receive(position):
                members = share.targets - loop.ids.item(0)
                if loop.is_entrywise:
                    self._through_entrywise(position, members, share.terms)
                elif loop.op is ops.total:
                    terms = loop.operands[0][members]
                    self._send(terms, share.terms.repeat(terms.shape[1]), loop.stage is Stage.ROW)
                else:
                    upstream = new.full(loop.ids.shape, 0.0)
                    upstream.flat[members] = share.terms
                    (self._through_dot if loop.op is ops.dot else self._through_lookup)(
                        loop, upstream
                    )
        results = new.full(len(new.shared), 0.0)
        if share := self._receive(0):
            results[share.targets] = share.terms
            self.gradient.reached[share.targets] = True
        return results[self.gradient.wanted]

    def _through_entrywise(self, position: int, members: Ints, upstream: Ints) -> None:
        new, loop, opened = self.new, self.gradient.forward[position], self.gradient._open
        arrays = [*loop.operands, loop.ids]
        if len(members) < len(loop.ids):
            arrays = [array[members] for array in arrays]
        for k, slope in enumerate(self.gradient.rules(loop)):
            if not (slope and self.moving[arrays[k]].any()):
                continue
            if self.counting:
                [is_on] = (
                    new.inline(slope.is_on, *arrays)
                    if slope.is_on
                    else [new.full(len(upstream), 1.0)]
                )
                term = opened[position, k] = new.each(ops.where, is_on, upstream, 0.0)
            else:
                term = new.each(ops.mul, upstream, self._local(loop, slope, arrays))
                if self.careful:
                    term = new.each(ops.where, opened[position, k], term, 0.0)
            self._send(arrays[k], term, loop.stage is Stage.ROW)

    def _local(self, loop: Loop, slope: Slope, arrays: list[Ints]) -> Ints:
        """A simulation takes its sines one after another, but can get all their cosines at once."""
        if loop.op in (ops.sin, ops.cos) and len(loop.ids) == 1:
            if loop not in self.pooled:
                look = loop.op, loop.stage, 1
                alike = [x for x in self.gradient.forward if (x.op, x.stage, len(x.ids)) == look]
                arrays = list(np.hstack([[*x.operands, x.ids] for x in alike]))
                [locals_] = self.new.inline(slope.local, *arrays)
                self.pooled.update(zip(alike, locals_[:, None], strict=True))
            return self.pooled[loop]
        return self.new.inline(slope.local, *arrays)[0]

    def _through_dot(self, loop: Loop, upstream: Ints) -> None:
        upstream = self.new.dense(upstream)
        for side in (0, 1):
            target, other = loop.operands[side], loop.operands[1 - side].swapaxes(1, 2)
            carried = upstream.swapaxes(1, 2) if side else upstream
            moving = self.moving[target]
            rows, columns = moving.any((0, 2)), moving.any((0, 1))
            if not rows.any():
                continue
            target, carried, other = (
                target[:, rows][..., columns],
                carried[:, rows],
                other[:, columns],
            )
            if self.counting:
                counts = np.full(carried[..., 0].size, carried.shape[2])
                paths = self.new.reduce(ops.total, carried.ravel(), counts)
                self._send(target, paths.repeat(target.shape[2]), loop.stage is Stage.ROW)
                continue
            needed_at = self.new.owner[target[self.moving[target]]].max()
            key = target.tobytes(), target.shape, loop.stage
            empty = _Product(target, side, loop.stage is Stage.ROW, [], [])
            product = self.products[needed_at].setdefault(key, empty)
            product.upstreams.append(carried)
            product.others.append(other)

    def _through_lookup(self, loop: Loop, upstream: Ints) -> None:
        index, table = loop.operands
        over_rows = loop.stage is Stage.ROW and self.new.stage(table) is Stage.SHARED
        terms = self.new.add(scatter, (index, upstream), table.shape, loop.stage, over_rows)
        self._send(table, terms, loop.stage is Stage.ROW and not over_rows)

    def _add_product(self, product: _Product) -> None:
        new, (target, side, by_row, upstreams, others) = self.new, product
        over_rows = by_row and new.stage(target) is Stage.SHARED
        if over_rows and new.tiled:
            prefer = None
        elif new.sources(target) == {0}:  # weights get their gradient's layout
            prefer = 0 if side else None
        else:
            prefer = int(target.shape[2] > 1 and target[0, 0, 1] == target[0, 0, 0] + 1)
        terms = new.product(np.dstack(upstreams), np.dstack(others), prefer, over_rows)
        self._send(target, terms, by_row and not over_rows)

    def _send(self, targets: Ints, terms: Ints, by_row: bool) -> None:
        targets, terms = targets.ravel(), terms.ravel()
        moving = self.moving[targets]
        if not moving.all():
            targets, terms = targets[moving], terms[moving]
        positions = self.new.sources(targets)
        for position in positions:
            chosen = slice(None) if len(positions) == 1 else self.new.owner[targets] == position
            self.shares[position, by_row].append(Share(targets[chosen], terms[chosen]))

    def _receive(self, position: int) -> Share | None:
        """The whole gradient of those numbers of a loop that have one, in their order."""
        for product in self.products.pop(position, {}).values():
            self._add_product(product)
        shares, by_row = (self.shares.pop((position, flag), []) for flag in (False, True))
        if self.gradient.forward[position].stage is Stage.ROW:
            shares = by_row
        elif by_row:
            for targets, terms in _pooled(self._add_up(by_row, position)):
                shares.append(Share(targets, self.new.sum_over_rows(terms)))
        if not shares:
            return None
        targets, terms = _joined(self._add_up(shares, position))
        if len(targets) == 1:
            return Share(targets, terms)
        order = np.argsort(targets, kind="stable")
        return Share(targets[order], terms[order])

    def _add_up(self, shares: list[Share], position: int) -> list[Share]:
        """Shares with no target twice. Targets stay with those that came in the same share."""
        targets, terms = _joined(shares)
        if len(targets) == 1:
            return shares
        if self.gradient.forward[position].ids.size == 1:
            return [Share(targets[:1], self.new.reduce(ops.total, terms, np.array([len(terms)])))]
        order = np.argsort(targets, kind="stable")
        targets, terms = targets[order], terms[order]
        starts = np.flatnonzero(np.diff(targets, prepend=-1))
        counts = np.diff(starts, append=len(targets))
        origins = np.arange(len(shares)).repeat([len(share.targets) for share in shares])
        origins = origins[order[starts]]
        # Weights can lie in any order, so theirs is that of the terms.
        members = np.lexsort((terms[starts] if position == 0 else starts, origins))
        summed = []
        for part in np.split(members, np.flatnonzero(np.diff(origins[members])) + 1):
            sizes = counts[part]
            places = (starts[part] - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum())
            summed.append(
                Share(targets[starts[part]], self.new.reduce(ops.total, terms[places], sizes))
            )
        return summed


def _joined(shares: list[Share]) -> Share:
    if len(shares) == 1:
        return shares[0]
    return Share(*(np.concatenate(arrays) for arrays in zip(*shares, strict=True)))


def _pooled(shares: list[Share]) -> list[Share]:
    """The same shares, with all the small ones as one."""
    small = [share for share in shares if len(share.targets) < FEW]
    large = [share for share in shares if len(share.targets) >= FEW]
    return [*large, _joined(small)] if small else large
