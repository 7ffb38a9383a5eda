// Runs a program in each of its forms, and compares all that it does.
"use strict";

const { inspect } = require("node:util");
const ts = require("typescript");

const AsyncFunction = (async () => {}).constructor;
const MOST_ROUNDS = 2000;

/** The contract between instrumented code and the runners. */
function runtime(active) {
  const seen = new Set();
  let rounds = 0;
  const compare = (operation) => (first, a, b) => {
    const isOrdered = typeof a === typeof b && ["number", "string", "bigint"].includes(typeof a);
    seen.add(isOrdered && a !== b ? first + 1 : first);
    return operation(a, b);
  };
  return {
    seen,
    isEndless: () => rounds > MOST_ROUNDS,
    on: (key) => (seen.add(key), active?.[0] === key ? active[1] : 0),
    enter: (key) => (seen.add(key), key + 1),
    truth: (first, value) => (seen.add(value ? first : first + 1), value),
    value: (first, value) => (seen.add(value === undefined ? first + 1 : first), value),
    lt: compare((a, b) => a < b),
    le: compare((a, b) => a <= b),
    gt: compare((a, b) => a > b),
    ge: compare((a, b) => a >= b),
    round() {
      if (++rounds > MOST_ROUNDS) throw new Error("endless");
      return true;
    },
  };
}

function compile(name, text) {
  const compilerOptions = { target: "es2022", jsx: "react", jsxFactory: "h", experimentalDecorators: true };
  const code = name.endsWith(".js") ? text : ts.transpileModule(text, { fileName: name, compilerOptions }).outputText;
  return new AsyncFunction("_diffmut_", "note", "h", code);
}

/** What the program noted, and how it ended. A message may quote source text, so only an error's name counts. */
async function trace(program, switches) {
  const events = [];
  const withoutStacks = (text) => text.replace(/\n\s+at .*/g, "");
  const show = (value) => (value instanceof Error ? value.name : withoutStacks(inspect(value, { depth: 6 })));
  const note = (...values) => (events.push(values.map(show).join(" ")), values[0]);
  const element = (...parts) => parts;
  await program(() => switches, note, element).then(note, (error) => note("threw", error));
  return events.join("\n");
}

async function behaviourFaults({ name, original, instrumented, mutants }) {
  const program = compile(name, instrumented);
  const baseline = runtime();
  const expected = await trace(compile(name, original), undefined);
  if ((await trace(program, baseline)) !== expected) return ["instrumented: behaves unlike the original"];
  const faults = [];
  for (const { label, edited, active, probe } of mutants.filter((mutant) => mutant.active)) {
    const switches = runtime(active);
    const found = await trace(program, switches);
    if (!switches.isEndless() && found !== (await trace(compile(name, edited), undefined))) {
      faults.push(`${label}: behaves unlike the plain edit`);
    }
    const isSpared = probe?.exact && baseline.seen.has(probe.same) && !baseline.seen.has(probe.differs);
    if (found !== expected && (isSpared || !baseline.seen.has(active[0]))) {
      faults.push(`${label}: makes a difference that the baseline did not foresee`);
    }
  }
  return faults;
}

module.exports = { behaviourFaults };
