"""The training loop in native code. Python shuffles, and looks in between stretches of steps."""

from autograd_lite import compiler  # noqa: F401  (first, for its message if the extra is missing)

# isort: split
from collections.abc import Iterator

import numpy as np

from autograd_lite.compiler.backend.native import Floats
from autograd_lite.compiler.frontend.trace import trace
from autograd_lite.compiler.frontend.update import trace_update
from autograd_lite.compiler.graph import collector_paused
from autograd_lite.compiler.loops import Ints
from autograd_lite.compiler.programs import forward_program, tile_for, training_program
from autograd_lite.compiler.running import check_targets, evaluate
from autograd_lite.engine.value import Value, clock
from autograd_lite.nn.data import Rows, in_row
from autograd_lite.nn.module import in_mode
from autograd_lite.train.task import Task

# Native code returns after about this many operands, a few hundredths of a second.
STRETCH = 50_000_000
ROWS_SHUFFLED_AT_ONCE = 20_000


def train(task: Task) -> None:
    """Run the task's epochs."""
    with task.progress.waiting("compiling"), collector_paused():
        run = _Run(task)
    try:
        for order in _row_orders(task):
            run.take_epochs(order)
    finally:
        run.hand_back()


def _row_orders(task: Task) -> Iterator[Ints]:
    """The rows in the order of each epoch, for several epochs at a time if they are short."""
    rows = np.arange(len(task.inputs), dtype=np.int64)
    at_once = 1 if task.validation else -(-ROWS_SHUFFLED_AT_ONCE // len(rows))
    for done in range(0, task.epochs, at_once):
        epochs = min(at_once, task.epochs - done)
        if task.shuffler is None:
            yield np.tile(rows, (epochs, 1))
        else:
            # With each row's number below its key, the quickest sort is a stable one.
            keys = np.frombuffer(task.shuffle_keys(epochs), np.uint32).reshape(epochs, -1)
            yield np.sort(keys.astype(np.int64) << 31 | rows) & (2**31 - 1)


class _Data:
    """A table of inputs and targets, and what the task measures on each of its rows."""

    def __init__(self, task: Task, inputs: Rows, targets: Rows, kind: str) -> None:
        self.table = np.hstack([inputs, targets], dtype=np.float64)
        columns, uses = list(map(Value, self.table[0].tolist())), [task.model, task.loss]
        try:
            self.traced = trace(lambda: task.measure(columns), uses, task.parameters, columns)
        except ValueError as error:
            raise in_row(error, 0, kind) from error
        task.refuse_untrainable(self.traced.closed_over, step_began=next(clock))
        self.frozen = [leaf.data for leaf in self.traced.closed_over]
        shared = [parameter.data for parameter in task.parameters] + self.frozen
        # No target depends on a draw, or none that can be checked beforehand.
        drawn = self.traced.graph.columns - len(columns)
        halves = (
            np.pad(self.table, ((0, 0), (0, drawn)), constant_values=0.5) if drawn else self.table
        )
        check_targets(self.traced, shared, halves, kind)


class _Run:
    """A task's compiled program, and the numbers after the last step that was finite."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.update, self.numbers = trace_update(task.optimizer)
        self.data, self.held_out = _Data(task, task.inputs, task.targets, "row"), None
        if task.validation:
            with in_mode(task.model, training=False):
                self.held_out = _Data(task, *task.validation, "validation row")
            forward_program(self.held_out.traced.graph)
        self.graph = self.data.traced.graph
        work = task.batch_size * (20 + sum([len(node.args) for node in self.graph.nodes]))
        self.stretch = -(-STRETCH // (work + 10 * self.graph.shared))
        self._load(careful=False)

    def _load(self, careful: bool) -> None:
        """Get the program, and fill its cells from the model and the optimiser."""
        task, trained = self.task, len(self.task.parameters)
        trainer = training_program(
            self.graph, trained, self.update, tile_for(task.batch_size), careful
        )
        cells = trainer.program.new_cells([p.data for p in task.parameters] + self.data.frozen)
        weights = trainer.program.layout.cell[:trained]
        self.gradients = weights - trainer.program.layout.weights
        states = np.add.outer(self.gradients, np.array(trainer.states, dtype=int))
        cells[trainer.numbers] = [task.optimizer.steps, *self.numbers[1:]]
        cells[states] = task.optimizer.state
        self.careful, self.trainer, self.weights, self.states = careful, trainer, weights, states
        self.cells, self.last_finite = cells, cells.copy()

    @collector_paused()
    def hand_back(self) -> None:
        """Give the model and the optimiser their numbers."""
        cells, optimizer = self.last_finite, self.task.optimizer
        for parameter, weight in zip(
            self.task.parameters, cells[self.weights].tolist(), strict=True
        ):
            parameter.data = weight
        optimizer.state = list(map(tuple, cells[self.states].tolist()))
        optimizer.steps = int(cells[self.trainer.numbers[0]])
        self._hand_back_gradients(cells)

    def _hand_back_gradients(self, cells: Floats) -> None:
        if size := cells[self.trainer.program.layout.batch_size]:
            slopes = cells[self.gradients] / size
            for parameter, slope in zip(self.task.parameters, slopes.tolist(), strict=True):
                parameter.grad = slope

    def take_epochs(self, order: Ints) -> None:
        """Train on each row of `order`, an epoch."""
        task, (epochs, rows) = self.task, order.shape
        starts = np.arange(0, rows, task.batch_size)
        bounds = np.append(np.add.outer(np.arange(epochs) * rows, starts), order.size)
        measured = np.empty((epochs * len(starts), len(self.graph.outputs)))
        earlier, done, stretch = len(task.history.losses), 0, self.stretch
        while done < len(measured):
            batches = bounds[done : done + stretch + 1]
            sources = [(source, source.getstate()) for source in self.data.traced.draws]
            sums = self._take_steps(order.ravel()[batches[0] : batches[-1]], batches - batches[0])
            if np.isfinite(sums[:, 0]).all() and np.isfinite(self.cells[self.weights]).all():
                self.last_finite = self.cells.copy()
                measured[done : done + len(sums)] = sums
                done += len(sums)
                by_epoch = measured.reshape(epochs, len(starts), -1)
                finished = by_epoch[len(task.history.losses) - earlier : done // len(starts)]
                self._end_epochs(finished.sum(axis=1) / rows)
                last_size = batches[-1] - batches[-2]
                task.progress.show(earlier + batches[-1] / rows, sums[-1, 0] / last_size)
                continue
            for source, state in sources:
                source.setstate(state)
            if len(sums) > 1:  # go back, and close in on the step that failed
                self.cells[:] = self.last_finite
                stretch = len(sums) // 2
            else:
                self._after_failed_step(sums[0, 0], order.ravel()[batches[0] : batches[1]])
                stretch = self.stretch

    def _take_steps(self, order: Ints, bounds: Ints) -> Floats:
        table = self.data.table
        if self.data.traced.draws:  # each visit of a row has numbers of its own
            table, order = self.data.traced.with_draws(table[order]), np.arange(len(order))
        return self.trainer.program.run(self.cells, table, order, bounds)

    def _end_epochs(self, means: Floats) -> None:
        if self.held_out is None:
            self.task.history.losses += means[:, 0].tolist()
        elif len(means):
            traced, shared = (
                self.held_out.traced,
                np.append(self.cells[self.weights], self.held_out.frozen),
            )
            each = evaluate(traced.graph, shared, traced.with_draws(self.held_out.table))
            self.task.end_epoch(means[0].tolist(), each.mean(axis=0).tolist())

    def _after_failed_step(self, summed_loss: float, batch: Ints) -> None:
        """Raise, unless the cause may be a nan that a careful program avoids."""
        self.hand_back()
        if self.careful or not np.isnan(summed_loss):
            self.task.require_finite_loss(float(summed_loss) / len(batch), batch.tolist())
        if self.careful or not np.isnan([summed_loss, *self.cells[self.weights]]).any():
            self._hand_back_gradients(self.cells)
            self.task.require_finite_weights(self.cells[self.weights].tolist())
        with self.task.progress.waiting("compiling"):
            self._load(careful=True)
