"""Writing LLVM's intermediate representation as text, with Python's operators and `with` blocks."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count


class Reg:
    """A value in the code being written: `lanes` numbers of one `kind`, "double", "i64" or "i1"."""

    __slots__ = ("code", "kind", "lanes", "name", "number", "type")

    def __init__(self, code: Code, kind: str, lanes: int, name: str) -> None:
        self.code, self.kind, self.lanes, self.name = code, kind, lanes, name
        self.type = kind if lanes == 1 else f"<{lanes} x {kind}>"
        self.number: float | None = None  # a constant's value

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def like(self, other: Operand) -> Reg:
        """A register as it is, and a plain number as a constant of this register's type."""
        return other if isinstance(other, Reg) else self.code.constant(other, self.kind, self.lanes)

    def _binary(self, instruction: str, other: Operand, kind: str | None = None) -> Reg:
        text = f"{instruction} {self}, {self.like(other).name}"
        return self.code.value(kind or self.kind, self.lanes, text)

    def _arithmetic(self, name: str, other: Operand) -> Reg:
        return self._binary("f" + name if self.kind == "double" else name, other)

    def _compare(self, on_floats: str, on_ints: str, other: Operand) -> Reg:
        test = f"fcmp {on_floats}" if self.kind == "double" else f"icmp {on_ints}"
        return self._binary(test, other, "i1")

    # As in Python, every comparison with nan is false, but for `differs`.
    # fmt: off
    def __add__(self, other: Operand) -> Reg:     return self._arithmetic("add", other)
    def __sub__(self, other: Operand) -> Reg:     return self._arithmetic("sub", other)
    def __mul__(self, other: Operand) -> Reg:     return self._arithmetic("mul", other)
    def __truediv__(self, other: Operand) -> Reg: return self._binary("fdiv", other)
    def __and__(self, other: Operand) -> Reg:     return self._binary("and", other)
    def __or__(self, other: Operand) -> Reg:      return self._binary("or", other)
    def __xor__(self, other: Operand) -> Reg:     return self._binary("xor", other)
    def __lshift__(self, other: int) -> Reg:      return self._binary("shl", other)
    def __rshift__(self, other: int) -> Reg:      return self._binary("ashr", other)
    def __lt__(self, other: Operand) -> Reg:      return self._compare("olt", "slt", other)
    def __le__(self, other: Operand) -> Reg:      return self._compare("ole", "sle", other)
    def __gt__(self, other: Operand) -> Reg:      return self._compare("ogt", "sgt", other)
    def __ge__(self, other: Operand) -> Reg:      return self._compare("oge", "sge", other)
    def __abs__(self) -> Reg:                     return self.intrinsic("fabs")
    # fmt: on

    def __neg__(self) -> Reg:
        return self.code.value(self.kind, self.lanes, f"fneg {self}")

    def equals(self, other: Operand) -> Reg:
        """self == other."""
        return self._compare("oeq", "eq", other)

    def differs(self, other: Operand) -> Reg:
        """self != other."""
        return self._compare("une", "ne", other)

    def pick(self, yes: Operand, no: Operand) -> Reg:
        """In each lane, `yes` if this condition holds there, else `no`."""
        model = yes if isinstance(yes, Reg) else no
        if not isinstance(model, Reg):
            model = self.code.constant(model, "double", self.lanes)
        text = f"select {self}, {model.like(yes)}, {model.like(no)}"
        return self.code.value(model.kind, model.lanes, text)

    def intrinsic(self, name: str, *others: Operand) -> Reg:
        """One of LLVM's built-in functions on floats, with this as its first argument."""
        suffix = "f64" if self.lanes == 1 else f"v{self.lanes}f64"
        return self.call(f"llvm.{name}.{suffix}", *others)

    def call(self, function: str, *others: Operand) -> Reg:
        """function(self, *others), whose result has the same type."""
        args = ", ".join(str(self.like(arg)) for arg in (self, *others))
        return self.code.value(self.kind, self.lanes, f"call {self.type} @{function}({args})")

    def times_plus(self, factor: Operand, term: Operand) -> Reg:
        """self × factor + term, in one instruction and one rounding where the processor can."""
        return self.intrinsic("fmuladd", factor, term)

    def cast(self, how: str, kind: str) -> Reg:
        """Each lane as another kind of number. "bitcast" keeps the bits."""
        target = Reg(self.code, kind, self.lanes, "").type
        return self.code.value(kind, self.lanes, f"{how} {self} to {target}")

    def any(self) -> Reg:
        """Whether this condition holds in some lane."""
        bits = f"i{self.lanes}"
        return self.code.value(bits, 1, f"bitcast {self} to {bits}").differs(0)

    def lane(self, lane: int) -> Reg:
        """One of the numbers."""
        if self.lanes == 1:
            return self
        return self.code.value(self.kind, 1, f"extractelement {self}, i32 {lane}")

    def with_lane(self, lane: int, number: Reg) -> Reg:
        """These numbers, with one replaced."""
        if self.lanes == 1:
            return number
        return self.code.value(self.kind, self.lanes, f"insertelement {self}, {number}, i32 {lane}")

    def shuffle(self, other: Reg, picks: Sequence[int]) -> Reg:
        """The lanes numbered `picks` of this vector followed by the other."""
        mask = f"<{len(picks)} x i32> <{', '.join(f'i32 {pick}' for pick in picks)}>"
        return self.code.value(self.kind, len(picks), f"shufflevector {self}, {other}, {mask}")

    def spread(self, lanes: int) -> Reg:
        """This one number in every lane."""
        if lanes == 1:
            return self
        zeros = self.code.constant(0, self.kind, lanes)
        return zeros.with_lane(0, self).shuffle(zeros, [0] * lanes)

    def offset(self, index: Index, kind: str = "double") -> Reg:
        """This pointer, moved on by `index` numbers of this kind."""
        if isinstance(index, int) and index == 0:
            return self
        step = index.name if isinstance(index, Reg) else index
        return self.code.value("ptr", 1, f"getelementptr {kind}, {self}, i64 {step}")

    def load(self, kind: str = "double", lanes: int = 1) -> Reg:
        """What this pointer points to."""
        loaded = Reg(self.code, kind, lanes, "").type
        return self.code.value(
            kind, lanes, f"load {loaded}, {self}, align {4 if kind == 'i32' else 8}"
        )

    def entry(self, index: Index) -> Reg:
        """A whole number from the table that this pointer points to."""
        return self.offset(index, "i32").load("i32").cast("sext", "i64")

    def store(self, value: Reg) -> None:
        """Write `value` where this pointer points."""
        self.code.do(f"store {value}, {self}, align 8")

    def copy_from(self, source: Reg, cells: int) -> None:
        """Copy `cells` numbers to where this pointer points."""
        self.code.do(f"call void @llvm.memcpy.p0.p0.i64({self}, {source}, i64 {8 * cells}, i1 0)")


Operand = Reg | float
Index = Reg | int


class Code:
    """One function being written. `module` holds the finished ones, by name."""

    def __init__(self, module: dict[str, str], name: str, *params: tuple[str, int]) -> None:
        self.module, self.name = module, name
        self.params = [Reg(self, *param, f"%arg{i}") for i, param in enumerate(params)]
        self.lines = ["entry:"]
        self._block = "entry"
        self._numbers = count()

    def do(self, instruction: str) -> None:
        """Write an instruction that has no result."""
        self.lines.append("  " + instruction)

    def value(self, kind: str, lanes: int, instruction: str) -> Reg:
        """Write an instruction, and return its result."""
        result = self._fresh(kind, lanes)
        self.do(f"{result.name} = {instruction}")
        return result

    def constant(self, number: float, kind: str, lanes: int = 1) -> Reg:
        """The same number in every lane."""
        text = "0x" + struct.pack(">d", number).hex() if kind == "double" else str(number)
        constant = Reg(self, kind, lanes, text if lanes == 1 else f"splat ({kind} {text})")
        constant.number = number
        return constant

    def lane_numbers(self, lanes: int) -> Reg:
        """The vector 0, 1, 2, ..."""
        return Reg(self, "i64", lanes, f"<{', '.join(f'i64 {lane}' for lane in range(lanes))}>")

    @contextmanager
    def loop(
        self, stop: Index, step: Index = 1, carried: list[Reg] | None = None
    ) -> Iterator[Index]:
        """for i in range(0, stop, step), where stop > 0.

        The body may replace the items of `carried`, which then pass to the next round.
        """
        if isinstance(stop, int) and isinstance(step, int) and stop <= step:
            yield 0
            return
        carried = [] if carried is None else carried
        before, top, after = self._block, self._label(), self._label()
        self.do(f"br label %{top}")
        self._start(top)
        place, starts = len(self.lines), [self.constant(0, "i64"), *carried]
        i, *carried[:] = merged = [self._fresh(start.kind, start.lanes) for start in starts]
        yield i
        following = i + step
        self.lines[place:place] = [
            f"  {reg.name} = phi {reg.type} [{start.name}, %{before}], [{end.name}, %{self._block}]"
            for reg, start, end in zip(merged, starts, [following, *carried], strict=True)
        ]
        self.do(f"br {following < stop}, label %{top}, label %{after}")
        self._start(after)

    def return_if(self, condition: Reg, result: Callable[[], Reg]) -> None:
        """Leave the function early, with a result that is computed only then."""
        early, onward = self._label(), self._label()
        self.do(f"br {condition}, label %{early}, label %{onward}")
        self._start(early)
        self.do(f"ret {result()}")
        self._start(onward)

    def finish(self, result: Reg | None = None) -> None:
        """End the function and add it to the module."""
        self.do(f"ret {result or 'void'}")
        params = ", ".join(map(str, self.params))
        head = f"define {result.type if result else 'void'} @{self.name}({params}) nounwind {{"
        self.module[self.name] = "\n".join([head, *self.lines, "}"])

    def _fresh(self, kind: str, lanes: int) -> Reg:
        return Reg(self, kind, lanes, f"%v{next(self._numbers)}")

    def _label(self) -> str:
        return f"block{next(self._numbers)}"

    def _start(self, label: str) -> None:
        self.lines.append(label + ":")
        self._block = label
