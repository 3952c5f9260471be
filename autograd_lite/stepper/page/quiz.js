// Predict, then reveal. Python has worked out which numbers are right and which are known
// mistakes; this reads the student's number and looks it up.

function readNumber(typed) {
  const text = typed.normalize("NFKC").replace(/[−–]/g, "-").replace("⁄", "/").toLowerCase();
  const decimal = /^\s*[+-]?\s*((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|∞)\s*$/;
  const parts = text.split("/");
  if (parts.length > 2 || !parts.every((part) => decimal.test(part))) return NaN;
  const [top, bottom = 1] = parts.map((p) => Number(p.replace(/\s/g, "").replace(/inf|∞/, "Infinity")));
  return bottom === 0 ? NaN : top / bottom;
}

// `firstStep` is the moment of the first backward step, and `go` moves to a moment.
function makeQuiz({ questions, unknown, root }, firstStep, go) {
  let results = []; // "first", "later" or "revealed", for each question that is settled
  let tries = 0;

  const current = () => questions[results.length];
  const gate = () => (current() ? firstStep + current().step : Infinity);
  const count = (result) => results.filter((r) => r === result).length;
  const say = (text) => (byId("feedback").textContent = text);

  function settle(result, verdict) {
    const moment = gate();
    say(`${verdict} The working for ${current().name} is above.`);
    results.push(result);
    tries = 0;
    byId("answer").value = "";
    go(moment);
    byId(byId("asking").hidden ? "next" : "answer").focus();
  }

  function check() {
    const typed = byId("answer").value;
    const number = readNumber(typed);
    if (Number.isNaN(number)) {
      const comma = /\d,\d/.test(typed) ? "Use a point for decimals, as in 1.5. " : "";
      return say(`${comma}Type one number, such as −4, 0.25, 1/2 or 1e-3.`);
    }
    const gives = ({ accept }) => accept.some(([low, high]) => low <= number && number <= high);
    if (gives(current())) return settle(tries ? "later" : "first", `✓ Right: ${typed.trim()}.`);
    tries += 1;
    const reasons = current().mistakes.filter(gives).map((mistake) => mistake.message);
    say(`✗ Not ${typed.trim()}. ${reasons.join("\nOr: ") || unknown}`);
    byId("answer").select();
  }

  // Whether the next moment is one that the student must predict.
  function update(moment) {
    const asking = moment + 1 === gate();
    byId("asking").hidden = !asking;
    byId("again").hidden = Boolean(current());
    byId("question").textContent = asking ? `What is ∂${root}/∂${current().name}?` : "";
    byId("score").textContent = current()
      ? `Question ${results.length + 1} of ${questions.length}${asking ? "" : ": press Next to reach it"}`
      : `Score: ${count("first")} of ${questions.length} right the first time, ` +
        `${count("later")} on another try, ${count("revealed")} revealed.`;
    return asking;
  }

  byId("quiz").hidden = false;
  byId("check").onclick = check;
  byId("answer").addEventListener("keydown", (event) => event.key === "Enter" && check());
  byId("reveal").onclick = () => settle("revealed", "Revealed.");
  byId("again").onclick = () => {
    results = [];
    say("");
    go(firstStep - 1);
  };
  return { gate, update };
}
