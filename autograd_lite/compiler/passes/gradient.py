"""Pass 3: the backward sweep, a loop at a time.

An entrywise loop is multiplied by the local derivatives that the engine's rules give. Sums,
products and lookups are linear in each operand, so their backward pass is their own transpose.
Where a number that is the same for all rows is used by each, its gradient is a sum over the rows.
"""

from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from autograd_lite.compiler.loops import FEW, NONE, Ints, Loop, Loops, Stage, scatter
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
            passing = self._slopes(loop) if loop.is_entrywise else range(len(loop.operands))
            if loop.op is not ops.peak and any(
                self.moving[loop.operands[k]].any() for k in passing
            ):
                self.moving[loop.ids] = True
        self.may_cut_off = False  # whether a sweep has found that a leaf may not be reached
        self._counting = False
        self._paths: dict[tuple[Loop, int], Ints] = {}  # how many open ones lead through each edge
        self._cosines: dict[Loop, Ints] = {}
        # By the position of the targets' loop, and whether the terms are those of one row.
        self._shares: dict[tuple[int, bool], list[Share]] = defaultdict(list)
        # Products are put off until they are needed, so that all with one target become one.
        self._products: dict[int, dict[Hashable, _Product]] = defaultdict(dict)

    def sweep(self, counting: bool = False) -> Ints:
        """The slope along each wanted leaf, summed over the rows if there are any.

        If `counting`, it is the number of paths to the leaf that are switched on all the way. A
        sweep after that one is careful: an edge with no such path passes nothing, not even
        0 × inf = nan. Without care the code is quicker, and gives the same if it gives no nan.
        """
        new, self._counting = self.new, counting
        self._send(self.root, new.full(1, 1.0), bool(len(new.columns)))
        for position, loop in reversed(list(enumerate(self.forward))[1:]):
            if share := self._receive(position):
                self._pass_through(loop, share.targets - loop.ids.item(0), share.terms)
        share, results = self._receive(0) or Share(NONE, NONE), new.full(len(new.shared), 0.0)
        results[share.targets] = share.terms
        self.may_cut_off |= len(share.targets) < len(self.wanted)
        return results[self.wanted]

    def _slopes(self, loop: Loop) -> dict[int, Slope]:
        exponent = self.new.number(loop.operands[-1]) if loop.op in WITH_EXPONENT else None
        return slopes(loop.op, len(loop.operands), exponent)

    def _pass_through(self, loop: Loop, members: Ints, upstream: Ints) -> None:
        """Send on the gradient of those members of a loop that have one."""
        new, by_row = self.new, loop.stage is Stage.ROW
        if loop.is_entrywise:
            return self._through_entrywise(loop, members, upstream)
        if loop.op is ops.total:
            terms = loop.operands[0][members]
            return self._send(terms, upstream.repeat(terms.shape[1]), by_row)
        whole = new.full(loop.ids.shape, 0.0)
        whole.flat[members] = upstream
        if loop.op is ops.dot:
            return self._through_dot(loop, whole)
        (index, table), self.may_cut_off = loop.operands, True
        over_rows = by_row and new.stage(table) is Stage.SHARED
        terms = new.add(scatter, (index, whole), table.shape, loop.stage, over_rows)
        return self._send(table, terms, by_row and not over_rows)

    def _through_entrywise(self, loop: Loop, members: Ints, upstream: Ints) -> None:
        new, arrays = self.new, [*loop.operands, loop.ids]
        if len(members) < len(loop.ids):
            arrays = [array[members] for array in arrays]
        # A ReLU is positive just where its operand is, which therefore need not be stored.
        read = arrays[1:] * 2 if loop.op is ops.relu else arrays
        for k, slope in self._slopes(loop).items():
            if not self.moving[arrays[k]].any():
                continue
            self.may_cut_off |= slope.may_be_off
            if self._counting:
                [is_on] = new.inline(slope.is_on, *read)
                term = self._paths[loop, k] = new.each(ops.where, is_on, upstream, 0.0)
            else:
                term = new.each(ops.mul, upstream, self._local(loop, slope, read))
                if self._paths:
                    term = new.each(ops.where, self._paths[loop, k], term, 0.0)
            self._send(arrays[k], term, loop.stage is Stage.ROW)

    def _local(self, loop: Loop, slope: Slope, arrays: list[Ints]) -> Ints:
        if loop.op not in (ops.sin, ops.cos) or len(loop.ids) > 1:
            return self.new.inline(slope.local, *arrays)[0]
        # A simulation takes its sines one after another, but can get all their cosines at once.
        if loop not in self._cosines:
            look = loop.op, loop.stage, 1
            alike = [x for x in self.forward if (x.op, x.stage, len(x.ids)) == look]
            [found] = self.new.inline(
                slope.local, *np.hstack([[*x.operands, x.ids] for x in alike])
            )
            self._cosines.update(zip(alike, found[:, None], strict=True))
        return self._cosines[loop]

    def _through_dot(self, loop: Loop, upstream: Ints) -> None:
        for side in (0, 1):
            target, other = loop.operands[side], loop.operands[1 - side].swapaxes(1, 2)
            carried = upstream.swapaxes(1, 2) if side else upstream
            moving = self.moving[target]
            rows, columns = moving.any((0, 2)), moving.any((0, 1))
            if not rows.any():
                continue
            target, carried = target[:, rows][..., columns], carried[:, rows]
            if self._counting:
                counts = np.full(carried[..., 0].size, carried.shape[2])
                paths = self.new.reduce(ops.total, carried.ravel(), counts)
                self._send(target, paths.repeat(target.shape[2]), loop.stage is Stage.ROW)
                continue
            needed_at = self.new.owner[target[self.moving[target]]].max()
            key = target.tobytes(), target.shape, loop.stage
            empty = _Product(target, side, loop.stage is Stage.ROW, [], [])
            product = self._products[needed_at].setdefault(key, empty)
            product.upstreams.append(carried)
            product.others.append(other[:, columns])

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
            self._shares[position, by_row].append(Share(targets[chosen], terms[chosen]))

    def _receive(self, position: int) -> Share | None:
        """The whole gradient of those numbers of a loop that have one, in their order."""
        for product in self._products.pop(position, {}).values():
            self._add_product(product)
        shares, by_row = (self._shares.pop((position, flag), []) for flag in (False, True))
        if self.forward[position].stage is Stage.ROW:
            shares = by_row
        elif by_row:
            for targets, terms in _pooled(self._add_up(by_row, position)):
                shares.append(Share(targets, self.new.sum_over_rows(terms)))
        if not shares:
            return None
        targets, terms = _joined(self._add_up(shares, position))
        order = targets.argsort()
        return Share(targets[order], terms[order])

    def _add_up(self, shares: list[Share], position: int) -> list[Share]:
        """Shares with no target twice. Targets stay with those that came in the same share."""
        targets, terms = _joined(shares)
        if len(targets) == 1:
            return shares
        if self.forward[position].ids.size == 1:  # a short cut, for long chains of single numbers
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
            sums = self.new.reduce(ops.total, terms[places], sizes)
            summed.append(Share(targets[starts[part]], sums))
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
