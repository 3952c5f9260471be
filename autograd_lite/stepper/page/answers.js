// Reads a student's number as practice/answers.py does. The rules for tidying it come from there.

const ANSWER_CONSTANTS = { pi: Math.PI, π: Math.PI, e: Math.E, inf: Infinity, "∞": Infinity };
const logistic = (x) => 1 / (1 + Math.exp(-x));
const ANSWER_FUNCTIONS = { ln: Math.log, "√": Math.sqrt, sigmoid: logistic, σ: logistic };
for (const name of ["abs", "cos", "exp", "log", "sin", "sqrt", "tan", "tanh"]) {
  ANSWER_FUNCTIONS[name] = Math[name];
}

// Gives { number }, or { problem } if it cannot be read, or {} if there is no answer.
export function readAnswer(typed, rules) {
  const rewrite = (text, [pattern, replacement]) =>
    text.replace(new RegExp(pattern, "g"), (...groups) =>
      replacement.replace(/\\g<(\d)>/g, (_, k) => groups[k] ?? ""),
    );
  if (typed.length > rules.mostCharacters) return { problem: rules.hint };
  const plain = rules.raised.reduce(rewrite, typed).normalize("NFKC").toLowerCase();
  const text = rules.rewrites.reduce(rewrite, plain);
  if (new RegExp(rules.noAnswer).test(text)) return {};
  const doubt = rules.doubts.find(([pattern]) => new RegExp(pattern).test(text));
  if (doubt) return { problem: doubt[1] };
  const number = arithmetic(rewrite(text, rules.decimalComma));
  return Number.isNaN(number) ? { problem: rules.hint } : { number };
}

// The value of an expression such as 2.5*10^-3, or NaN. Nothing that is typed is run as code.
function arithmetic(text) {
  const tokens = text.match(/(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[a-zπσ][a-zπσ\d]*|\S/g) ?? [];
  const take = (...wanted) => wanted.includes(tokens[0]) && tokens.shift();
  let mayBeAmbiguous = false; // after 1/2 or e^2, a factor with no sign could go with either part

  function sum() {
    let total = product();
    for (let sign = take("+", "-"); sign; sign = take("+", "-")) {
      total += sign === "+" ? product() : -product();
    }
    return total;
  }

  function product() {
    let result = signed();
    for (;;) {
      if (take("*")) result *= signed();
      else if (take("/")) {
        result /= signed();
        mayBeAmbiguous = true;
      } else if (/^[a-zπσ√∞(]/.test(tokens[0] ?? "")) result *= mayBeAmbiguous ? fail() : signed();
      else return result;
    }
  }

  function signed() {
    if (take("+")) return signed();
    if (take("-")) return -signed();
    const base = atom();
    mayBeAmbiguous = false;
    if (!take("^")) return base;
    const isBracketed = tokens[0] === "(";
    const power = base ** signed();
    mayBeAmbiguous = !isBracketed;
    return power;
  }

  function atom() {
    const token = tokens.shift() ?? "";
    if (token === "(") return closed(sum());
    if (/^\.?\d/.test(token)) return Number(token);
    if (!take("("))
      return Object.hasOwn(ANSWER_CONSTANTS, token) ? ANSWER_CONSTANTS[token] : fail();
    return Object.hasOwn(ANSWER_FUNCTIONS, token) ? ANSWER_FUNCTIONS[token](closed(sum())) : fail();
  }

  const closed = (inside) => (take(")") ? inside : fail());
  function fail() {
    throw new SyntaxError("not a number");
  }

  try {
    const result = sum();
    return tokens.length ? Number.NaN : result;
  } catch {
    return Number.NaN;
  }
}
