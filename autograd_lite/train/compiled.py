"""The training loop in native code. Python shuffles, and looks in between stretches of steps."""

from autograd_lite import compiler  # noqa: F401  (first, for its message if the extra is missing)

# isort: split
from collections.abc import Iterator

import numpy as np

from autograd_lite.compiler.native import Floats, Ints
from autograd_lite.compiler.programs import check_targets, tile_for, training_program
from autograd_lite.compiler.trace import trace
from autograd_lite.compiler.update import trace_update
from autograd_lite.engine.value import Value
from autograd_lite.nn.data import naming_row
from autograd_lite.train.task import Task

# Native code returns after about this many operands, a few hundredths of a second.
STRETCH = 50_000_000
ROWS_SHUFFLED_AT_ONCE = 20_000


def train(task: Task) -> None:
    """Run the task's epochs."""
    run = _Run(task)
    try:
        for order in _row_orders(task):
            run.take_epochs(order)
    finally:
        run.hand_back()


def _row_orders(task: Task) -> Iterator[Ints]:
    """The rows in the order of each epoch, for several epochs at a time if they are short."""
    rows = np.arange(len(task.inputs))
    at_once = -(-ROWS_SHUFFLED_AT_ONCE // len(rows))
    for done in range(0, task.epochs, at_once):
        epochs = min(at_once, task.epochs - done)
        if task.shuffler is None:
            yield np.tile(rows, (epochs, 1))
        else:
            # With each row's number below its key, the quickest sort is a stable one.
            keys = np.frombuffer(task.shuffle_keys(epochs), np.uint32).reshape(epochs, -1)
            yield np.sort(keys.astype(np.int64) << 31 | rows) & (2**31 - 1)


class _Run:
    """A task's compiled program, and the numbers after the last step that was finite."""

    def __init__(self, task: Task) -> None:
        self.task, optimizer = task, task.optimizer
        self.update, self.numbers = trace_update(optimizer)
        width = len(task.inputs[0])
        self.table = np.empty((len(task.inputs), width + len(task.targets[0])))
        self.table[:, :width], self.table[:, width:] = task.inputs, task.targets

        columns = [Value(number) for number in self.table[0].tolist()]
        with naming_row(0):
            traced = trace(
                lambda: task.measure(columns)[0], [task.model, task.loss], task.parameters, columns
            )
        task.refuse_old_results(traced.shared)
        shared = [leaf.data for leaf in traced.shared]
        check_targets(traced, shared, self.table)

        self.graph, self.frozen = traced.graph, shared[len(task.parameters) :]
        work = task.batch_size * (20 + sum(len(node.args) for node in self.graph.nodes))
        self.stretch = -(-STRETCH // (work + 10 * len(shared)))
        self._load(careful=False)

    def _load(self, careful: bool) -> None:
        """Get the program, and fill its cells from the model and the optimiser."""
        task, trained = self.task, len(self.task.parameters)
        trainer = training_program(
            self.graph, trained, self.update, tile_for(task.batch_size), careful
        )
        cells = trainer.program.new_cells([p.data for p in task.parameters] + self.frozen)
        weights = np.array(trainer.program.layout.cell[:trained])
        states = np.add.outer(weights, np.array(trainer.states, dtype=int))
        cells[trainer.numbers] = [task.optimizer.steps, *self.numbers[1:]]
        cells[states] = task.optimizer.state
        self.careful, self.trainer, self.weights, self.states = careful, trainer, weights, states
        self.cells, self.last_finite = cells, cells.copy()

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
        layout = self.trainer.program.layout
        if size := cells[layout.batch_size]:
            slopes = cells[self.weights + layout.gradients] / size
            for parameter, slope in zip(self.task.parameters, slopes.tolist(), strict=True):
                parameter.grad = slope

    def take_epochs(self, order: Ints) -> None:
        """Train on each row of `order`, an epoch."""
        task, (epochs, rows) = self.task, order.shape
        starts = np.arange(0, rows, task.batch_size)
        bounds = np.append(np.add.outer(np.arange(epochs) * rows, starts), order.size)
        losses, earlier = np.empty((epochs, len(starts))), len(task.history.losses)
        done, stretch = 0, self.stretch
        while done < losses.size:
            batches = bounds[done : done + stretch + 1]
            sums = self.trainer.program.run(self.cells, self.table, order, batches)[:, 0]
            if np.isfinite(sums).all() and np.isfinite(self.cells[self.weights]).all():
                self.last_finite = self.cells.copy()
                losses.flat[done : done + len(sums)] = sums
                done += len(sums)
                finished = losses[len(task.history.losses) - earlier : done // len(starts)]
                task.history.losses += (finished.sum(axis=1) / rows).tolist()
                task.progress.show(
                    earlier + batches[-1] / rows, sums[-1] / (batches[-1] - batches[-2])
                )
            elif len(sums) > 1:  # go back, and close in on the step that failed
                self.cells[:] = self.last_finite
                stretch = len(sums) // 2
            else:
                self._after_failed_step(sums[0], order.ravel()[batches[0] : batches[1]])
                stretch = self.stretch

    def _after_failed_step(self, summed_loss: float, batch: Ints) -> None:
        """Raise, unless the cause may be a nan from a branch not taken, which care avoids."""
        self.hand_back()
        self.task.require_finite_loss(float(summed_loss) / len(batch), batch.tolist())
        if self.careful or not np.isnan(self.cells[self.weights]).any():
            self._hand_back_gradients(self.cells)
            self.task.require_finite_weights(self.cells[self.weights].tolist())
        self._load(careful=True)
