"""From tokens to the tree of an expression. From loosest to tightest:

sum       a + b, a - b
product   a * b, a / b, a ⊙ b, a b
power     -a, a^b (from the right)
postfix   a.T, a[0], a.sum()
atom      2, x, f(a, b), (a), [a, b; c, d], |a|, ‖a‖, \\frac{a}{b}
"""

from autograd_lite.formula.errors import TWO_WAYS, FormulaError, Span
from autograd_lite.formula.functions import function_name, is_reserved, unknown_function
from autograd_lite.formula.source import APPLIED_TO, TIMES
from autograd_lite.formula.tokens import MOST_BRACKETS, Token, outside_brackets
from autograd_lite.formula.trees import Tree

POWERS = ("^", "**", ".^")
PRODUCTS = ("*", "/", "×", "·", "@", "⊙", ".*", "./")


def tree_of(tokens: list[Token], has_arrays: bool) -> Tree:
    """The expression that these tokens spell."""
    parser = _Parser(tokens, has_arrays)
    tree = parser.sum()
    if parser.next.kind != "stop":
        raise parser.unexpected()
    return tree


class _Parser:
    """One method for each level of the grammar. Each reads as many tokens as it can."""

    def __init__(self, tokens: list[Token], has_arrays: bool) -> None:
        self.tokens = [*tokens, Token("stop", "", tokens[-1].span, "")]
        self.has_arrays = has_arrays
        self.at = 0
        self.nesting = 0
        self.open_bar = ""  # the | or ‖ that the next one of its kind would close

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def tree(self, kind: str, token: Token, first: Span, *operands: Tree) -> Tree:
        """A tree that was typed from `first` up to the token last taken."""
        return Tree(kind, token, first.to(self.tokens[self.at - 1].span), operands)

    def unexpected(self) -> FormulaError:
        causes = {
            "comma": "a comma separates operands or entries: write 1.5 with a point, "
            "and a vector in square brackets, as in [1, 5]",
            "equals": "a statement has one =; separate statements with ;",
            "end": "a ; separates statements, or the rows of a matrix in square brackets",
        }
        if self.next.kind == "equals" and self.nesting:
            return self.tokens[self.at - 1].span.error("a function here takes no keywords")
        return self.next.span.error(causes.get(self.next.kind, "a number or a name is missing"))

    def sum(self) -> Tree:
        left = self.product()
        while self.next.text in ("+", "-"):
            left = self.tree("sum", self.take(), left.span, left, self.product())
        return left

    def product(self) -> Tree:
        left = self.power()
        while self.next.text in PRODUCTS or self.starts_factor():
            if self.next.text in PRODUCTS:
                left = self.tree("product", self.take(), left.span, left, self.power())
            else:
                left = self.product_without_sign(left)
        return left

    def starts_factor(self) -> bool:
        if self.next.kind == "bar":
            return self.next.text != self.open_bar
        return self.next.kind in ("number", "name", "open", "fraction")

    def product_without_sign(self, left: Tree) -> Tree:
        """Such as 2x. People read 1/2x, e^2x and 2\\frac{1}{2} in two ways."""
        before, first = self.tokens[max(self.at - 3, 0) : self.at], self.next
        if first.kind == "number" and TIMES not in first.gap:
            raise first.span.error("an operator such as * is missing")
        right = self.power()
        tree = self.tree("product", first._replace(text=""), left.span, left, right)

        def bracketed(start: Span) -> str:
            return f"{left.span.typed[left.span.start : start.start]}({start.to(right.span).text})"

        a, b = left.span.text, right.span.text
        if left.kind == "product" and left.token.text in ("/", "./"):
            readings = f"({a}) {b}", bracketed(left.operands[1].span)
            raise tree.span.error(TWO_WAYS, *readings, at=first.span)
        if before[-1].kind == "number" and _is_number_fraction(right):
            raise tree.span.error(TWO_WAYS, f"{a} * {b}", f"({a} + {b})")
        exponent = before[-2:] if [token.text for token in before[-2:-1]] == ["-"] else before[-1:]
        raised = before[: -len(exponent)]
        touches = not first.gap and first.kind != "fraction" and exponent[-1].text != "T"
        if touches and raised and raised[-1].text in POWERS:
            if len(raised) > 1 and is_reserved(raised[-2].text):  # sin^2(x)
                name = raised[-2].span.text
                raise raised[-2].span.error(f"a function needs brackets first, as in {name}(x)^2")
            raise tree.span.error(TWO_WAYS, f"{a} {b}", bracketed(exponent[0].span), at=first.span)
        return tree

    def power(self) -> Tree:
        """Signs and powers both apply to all that is on their right, as in -a^-b^c."""
        waiting: list[tuple[Token, Tree | None]] = []
        while True:
            while self.next.text in ("+", "-"):
                waiting.append((self.take(), None))
            tree = self.postfix()
            if self.next.text not in POWERS:
                break
            waiting.append((self.take(), tree))
        for token, base in reversed(waiting):
            if base is None:
                tree = self.tree("sign", token, token.span, tree)
            else:
                tree = self.tree("power", token, base.span, base, tree)
        return tree

    def postfix(self) -> Tree:
        self.nesting += 1
        if self.nesting > 2 * MOST_BRACKETS:
            raise self.next.span.error(f"brackets nest at most {MOST_BRACKETS} deep")
        tree = self.atom()
        while True:
            if self.next.kind == "transpose":
                tree = self.tree("transpose", self.take(), tree.span, tree)
            elif self.next.kind == "method":
                self.take()
                name = self.take()
                if not function_name(name.text):
                    raise unknown_function(name)
                tree = self.tree("call", name, tree.span, tree, *self.operands())
            elif self.starts_index(tree):
                tree = self.index(tree)
            else:
                self.nesting -= 1
                return tree

    def starts_index(self, tree: Tree) -> bool:
        if self.next.text != "[" or TIMES in self.next.gap:
            return False
        inside = [token for _, token in outside_brackets(self.tokens, self.at + 1)]
        if any(token.text == ";" for token in inside):
            return False  # W [h; x]
        if tree.kind in ("name", "index", "transpose") or tree.token.text.lower() == "softmax":
            return True
        return self.has_arrays and not self.next.gap and tree.kind in ("call", "group", "array")

    def index(self, array: Tree) -> Tree:
        bracket = self.next
        tree = self.tree("index", bracket, array.span, array, *self.operands())
        if array.span.text == "ᵀ" or (array.span.text in ("T", "{T}") and array.span.follows("^")):
            cause = f"{TWO_WAYS}: write W.T[0, 1] for an entry, or W.T @ [0, 1] for a product"
            raise tree.span.error(cause)
        if bracket.gap and len(tree.operands) > 2:  # W [0, 1]
            a, b = array.span.text, bracket.span.to(tree.span).text
            raise tree.span.error(f"{TWO_WAYS}, as an entry or a product", a + b, f"{a} @ {b}")
        return tree

    def atom(self) -> Tree:
        if self.next.kind == "open":
            return self.brackets()
        if self.next.kind not in ("number", "name", "bar", "fraction"):
            raise self.next.span.error("a number or a name is missing")
        token = self.take()
        if token.kind == "number":
            return Tree("number", token, token.span)
        if token.kind == "name":
            return self.name_or_call(token)
        if token.kind == "bar":
            return self.bars(token)
        parts = []
        for _ in range(2):
            if self.next.text != "{":
                raise token.span.error(r"a fraction has two parts in braces, as in \frac{1}{2}")
            parts.append(self.brackets())
        quotient = self.tree("product", token._replace(text="/"), token.span, *parts)
        return self.tree("group", token, token.span, quotient)

    def name_or_call(self, name: Token) -> Tree:
        is_applied = APPLIED_TO in self.next.gap or name.text == "√"
        if function_name(name.text):
            if function_name(name.text) == "sqrt" and self.next.text == "[" and is_applied:
                return self.root(name)
            if self.next.text in ("(", "{") or (is_applied and self.next.text == "["):
                return self.tree("call", name, name.span, *self.operands())
            if is_applied and self.starts_factor():
                return self.call_without_brackets(name)
        elif self.next.text in ("(", "{") and TIMES not in self.next.gap:
            inside = [token.kind for _, token in outside_brackets(self.tokens, self.at + 1)]
            if not inside or "comma" in inside:
                raise unknown_function(name)
            return Tree("name before brackets", name, name.span)  # W(x + b), or a misspelt function
        return Tree("name", name, name.span)

    def root(self, name: Token) -> Tree:
        r"""\sqrt[3]{x} is not x^(1/3) where x is negative, so its author has to say."""
        degree = self.brackets()
        if self.next.text != "{":
            return self.tree("call", name, name.span, degree)
        power = f"({self.brackets().operands[0].span.text})^(1/{degree.span.text[1:-1]})"
        raise self.tree("call", name, name.span).span.error("only square roots have a sign", power)

    def call_without_brackets(self, name: Token) -> Tree:
        r"""\log p, but not \log p q or \log p^2, whose operand could end in two places."""
        operand = self.postfix()
        call = self.tree("call", name, name.span, operand)
        goes_on = self.starts_factor() and not is_reserved(self.next.text)
        if goes_on or self.next.text in POWERS + PRODUCTS:
            cause = f"{TWO_WAYS}, so put brackets around all that {name.text} applies to"
            raise call.span.error(cause)
        return call

    def bars(self, bar: Token) -> Tree:
        outer, self.open_bar = self.open_bar, bar.text
        inner = self.sum()
        self.open_bar = outer
        if self.next.text != bar.text:
            raise bar.span.error("this bar is never closed")
        self.take()
        if bar.text == "|":
            if inner.kind != "absolute":
                return self.tree("absolute", bar, bar.span, inner)
            inner = inner.operands[0]  # ||v||
        which = self.take() if self.next.text in ("_1", "_2", "_F") else bar
        return self.tree("norm", which, bar.span, inner)

    def operands(self) -> list[Tree]:
        """What the next brackets hold, parted by commas."""
        return [tree for row in self.rows(("comma",)) for tree in row]

    def rows(self, separators: tuple[str, ...]) -> list[list[Tree]]:
        """What the next brackets hold, parted by the kinds of token that may stand there."""
        self.take()
        outer, self.open_bar = self.open_bar, ""
        rows: list[list[Tree]] = [[]]
        while self.next.kind != "close":
            ahead = [token.text for token in self.tokens[self.at : self.at + 2]]
            is_empty_row = not rows[-1] and (ahead[0] == ";" or ahead == [",", ";"])
            if not (is_empty_row and "end" in separators):
                rows[-1].append(self.sum())
            if self.next.kind == "comma" and "comma" in separators:
                self.take()
            elif self.next.kind != "close" and self.next.kind not in separators:
                raise self.unexpected()
            if self.next.kind == "end" and "end" in separators:
                self.take()
                rows.append([])
        self.take()
        self.open_bar = outer
        return rows

    def brackets(self) -> Tree:
        """A group, or an array that is written out."""
        bracket, start = self.next, self.at + 1
        rows = self.rows(("comma", "end") if bracket.text == "[" else ())
        filled = [row for row in rows if row]
        if not filled:
            raise bracket.span.error("a number or a name is missing")
        first = filled[0][0]
        is_list = len(rows) > 1 or len(rows[0]) > 1 or self.tokens[self.at - 2].kind == "comma"
        if not is_list and (bracket.text != "[" or first.kind != "array"):
            return self.tree("group", bracket, bracket.span, first)
        self.refuse_loose_entries(start)
        if len(rows) == 1:
            return self.tree("array", bracket, bracket.span, *rows[0])
        trees = [Tree("row", bracket, row[0].span.to(row[-1].span), row) for row in filled]
        return self.tree("rows", bracket, bracket.span, *trees)

    def refuse_loose_entries(self, start: int) -> None:
        """To MATLAB, [a b; c -d] has four entries. Here a space also makes a product."""
        inside = list(outside_brackets(self.tokens, start))
        has_commas = any(token.kind == "comma" for _, token in inside)
        for index, token in inside[1:]:
            if token.gap and self.tokens[index - 1].kind in ("number", "name", "close"):
                is_sign = token.text in ("+", "-") and not self.tokens[index + 1].gap
                is_factor = token.kind in ("name", "open", "fraction")
                if is_sign or (is_factor and ("\n" in token.gap or not has_commas)):
                    raise token.span.error(
                        f"{TWO_WAYS}: put a comma between entries and a ; between rows, "
                        "or put this entry in round brackets"
                    )


def _is_number_fraction(tree: Tree) -> bool:
    leaves = [part for part in tree.walk() if not part.operands]
    return tree.token.kind == "fraction" and all(leaf.kind == "number" for leaf in leaves)
