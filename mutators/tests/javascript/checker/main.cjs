// Reads cases from standard input, one JSON object a line, and prints a line for each fault.
// AGREEMENT_PARSERS may name a module of further parsers, which must accept our output if they accept the original.
"use strict";

const { createInterface } = require("node:readline");
const { behaviourFaults } = require("./behaviour.cjs");
const { treeFaults } = require("./trees.cjs");

const parsers = process.env.AGREEMENT_PARSERS ? require(process.env.AGREEMENT_PARSERS) : {};

function* parserFaults({ name, original, instrumented, mutants }) {
  const texts = [["instrumented", instrumented], ...mutants.map(({ label, edited }) => [label, edited])];
  for (const [parser, parse] of Object.entries(parsers)) {
    const complaint = (text) => {
      try {
        parse(name, text);
        return null;
      } catch (error) {
        return error.message.replace(/\s+/g, " ").slice(0, 200);
      }
    };
    if (complaint(original)) continue;
    for (const [label, text] of texts) {
      const message = complaint(text);
      if (message) yield `${label}: ${parser} refuses it: ${message}`;
    }
  }
}

async function main() {
  for await (const line of createInterface({ input: process.stdin })) {
    const sample = JSON.parse(line);
    const faults = [...treeFaults(sample), ...(sample.refusal ? [] : parserFaults(sample))];
    if (sample.runs && faults.length === 0) faults.push(...(await behaviourFaults(sample)));
    const program = sample.runs ? `\n${sample.original.slice(0, 300)}` : "";
    for (const fault of faults) console.log(`${sample.name}: ${fault}${program}`);
  }
}

// A mutant that drops an `await` leaves a promise to reject on its own.
process.on("unhandledRejection", () => {});
main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
