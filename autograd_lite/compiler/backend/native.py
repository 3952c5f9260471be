"""Put the kernels in the loop over batches and tiles, and have LLVM compile it."""

import ctypes
import struct
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numpy.typing import NDArray

from autograd_lite.compiler.backend.ir import Code, Reg
from autograd_lite.compiler.backend.kernels import Frame, Kernel
from autograd_lite.compiler.backend.layout import Layout, Machine
from autograd_lite.compiler.loops import Ints, Stage

Floats = NDArray[np.float64]

POINTER, WHOLE, TRUTH = ("ptr", 1), ("i64", 1), ("i1", 1)
CACHE_LINE = 64


@cache
def host() -> Machine:
    """The processor that this program is running on."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    has = llvm.get_host_cpu_features()
    lanes = 8 if has.get("avx512f") else 4 if has.get("avx") else 2
    registers = 16 if "sse2" in has and lanes < 8 else 32
    return Machine(llvm.get_host_cpu_name(), has.flatten(), lanes, registers)


class Program:
    """Native code for a layout. It keeps no numbers: they are all in the cells that it is given."""

    def __init__(self, layout: Layout, reported: int) -> None:
        """After each batch, the code copies out `reported` cells, from the first output's on."""
        self.layout, self.reported = layout, reported
        machine, calls = layout.machine, chain(*layout.memory.calls.values())
        tables = [x.ravel() for c in calls for x in (c.table, c.extra, c.extra_if_not_full)]
        self._tables = np.concatenate(tables).astype(np.int32)  # the code points into these
        self.llvm_ir = _write_module(layout, reported, self._tables.ctypes.data)
        target = llvm.Target.from_triple(llvm.get_process_triple())
        processor = target.create_target_machine(machine.cpu, machine.features, opt=2, jit=True)
        module = llvm.parse_assembly(self.llvm_ir)
        module.verify()
        self._engine = llvm.create_mcjit_compiler(module, processor)  # it owns the code's memory
        self._engine.finalize_object()
        address = self._engine.get_function_address("entry")
        # A loop over batches lets other threads run. A single call is too short to be worth it.
        over_batches = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5, ctypes.c_int64)
        signature = over_batches if len(layout.program.columns) else ctypes.PYFUNCTYPE(None)
        self.entry: Any = signature(address)
        self._write = struct.Struct(f"{len(layout.program.shared)}d").pack_into
        self._read = struct.Struct(f"{reported}d").unpack_from
        self._first_output = 8 * layout.first_output
        self._idle: list[tuple[memoryview, Any]] = []

    def new_cells(self, shared: Sequence[float] | Floats = ()) -> Floats:
        """The memory for one run, with the constants and the first shared leaves in place."""
        layout = self.layout
        block = np.zeros(layout.memory.size + 2 * CACHE_LINE)  # room to align, and to read past
        cells = block[-block.ctypes.data % CACHE_LINE // 8 :]
        numbers = layout.program.numbers
        cells[layout.cell[list(numbers)]] = list(numbers.values())
        cells[layout.cell[: len(shared)]] = shared
        return cells

    def mean(self, shared: Sequence[float], table: Floats | None) -> tuple[float, ...]:
        """The outputs, divided by the number of rows if there is a table."""
        if table is not None:
            rows = len(table)
            [sums] = self.run(self.new_cells(shared), table, np.arange(rows), np.array([0, rows]))
            return tuple((sums / rows).tolist())
        try:  # such a call can take a microsecond, so it reuses cells that no thread is using
            cells, address = lease = self._idle.pop()
        except IndexError:
            fresh = self.new_cells()
            cells, address = lease = (
                fresh.data,
                ctypes.byref(ctypes.c_double.from_buffer(fresh.data)),
            )
        self._write(cells, 0, *shared)
        self.entry(address)
        outputs = self._read(cells, self._first_output)
        self._idle.append(lease)
        return outputs

    def run(self, cells: Floats, table: Floats, order: Ints, bounds: Ints) -> Floats:
        """What each batch reports. Batch b is the rows `order[bounds[b]:bounds[b + 1]]`."""
        # Native code reads bare memory, and NumPy's default integer has 32 bits on some systems.
        order, bounds = (np.ascontiguousarray(whole, np.int64) for whole in (order, bounds))
        reports = np.empty((len(bounds) - 1, self.reported))
        arrays = cells, np.ascontiguousarray(table, np.float64), order, bounds, reports
        self.entry(*(array.ctypes.data for array in arrays), len(reports))
        return reports


def _write_module(layout: Layout, reported: int, address: int) -> str:
    """The calls' tables lie one after another from this address on."""
    module: dict[str, str] = {}
    names: dict[Kernel, str] = {}
    columns = len(layout.program.columns)
    code = Code(module, "entry", *([POINTER] * 5 + [WHOLE] if columns else [POINTER]))
    cells, one = code.params[0], code.constant(1, "i64")

    def run(stage: Stage, rows: Reg = one, done: Reg = one) -> None:
        nonlocal address
        is_first_tile = done.equals(0)
        for kernel, table, extra, depth, per_row, other in layout.memory.calls[stage]:
            name = names.get(kernel) or names.setdefault(kernel, _write_kernel(module, kernel))
            starts = []
            for part in (table, extra, other):
                starts.append(Reg(code, "ptr", 1, f"inttoptr (i64 {address} to ptr)"))
                address += 4 * part.size
            if other.size:
                starts[1] = rows.equals(layout.tile).pick(starts[1], starts[2])
            terms = rows * depth if per_row else one.like(depth)
            arguments = cells, starts[0], one.like(table.size), starts[1], terms, is_first_tile
            code.do(f"call void @{name}({', '.join(map(str, arguments))})")

    if not columns:
        run(Stage.SHARED)
        run(Stage.TOTAL)
    else:
        _, table, order, bounds, reports, batches = code.params
        with code.loop(batches) as batch:
            first = bounds.offset(batch).load("i64")
            size = bounds.offset(batch + 1).load("i64") - first
            cells.offset(layout.batch_size).store(size.cast("sitofp", "double"))
            run(Stage.SHARED)
            with code.loop(size, layout.tile) as done:
                rows = (size - done < layout.tile).pick(size - done, layout.tile)
                with code.loop(rows) as row:
                    source = table.offset(order.offset(first + done + row).load("i64") * columns)
                    cells.offset(layout.inbox).offset(row * columns).copy_from(source, columns)
                run(Stage.ROW, rows, one.like(done))
            run(Stage.TOTAL)
            outputs = cells.offset(layout.first_output)
            reports.offset(batch * reported).copy_from(outputs, reported)
    code.finish()
    return "\n".join(module.values())


def _write_kernel(module: dict[str, str], kernel: Kernel) -> str:
    name = f"{type(kernel).__name__}.{len(module)}"
    code = Code(module, name, POINTER, POINTER, WHOLE, POINTER, WHOLE, TRUTH)
    kernel.write(Frame(code, *code.params))
    code.finish()
    return code.name
