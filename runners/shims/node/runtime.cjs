// What instrumented code calls: the switches, the probes and the loop counter.
//
// The thread that runs the tests collects its own reports. Every other finds the active mutants in one file and appends
// its reports to another, so neither depends on the environment.
"use strict";

const { appendFileSync, readFileSync } = require("node:fs");
const { join } = require("node:path");

/** @typedef {{ switches: [number, number][], loopBudget: number | null }} Setting */

const STATE = join(__dirname, "../../../node");
const KEYS = 1 << 20;
/** Past its budget, a loop has this long to show that it only was long. */
const GRACE_NS = 400_000_000n;
const clock = process.hrtime.bigint;
const exit = process.exit.bind(process);

const variants = new Uint16Array(KEYS);
const seen = new Uint8Array(KEYS);
/** @type {Setting} */
let setting = { switches: [], loopBudget: null };
// Typed arrays and counters, since tests may break `Array.prototype`.
const reported = new Uint32Array(KEYS);
let reportedCount = 0;
let rounds = 0;
let budget = Infinity;
let overdueAt = 0n;

/** @param {number} key */
function report(key) {
  if (seen[key]) return;
  seen[key] = 1;
  reported[reportedCount++] = key;
  if (!runtime.runsTests) runtime.append(key);
}

/** @param {number} first @param {any} left @param {any} right */
function watchTie(first, left, right) {
  const kind = typeof left;
  const ordered = kind === typeof right && (kind === "number" || kind === "string" || kind === "bigint");
  report(ordered && left !== right ? first + 1 : first);
}

function overrun() {
  overdueAt ||= clock() + GRACE_NS;
  if (!runtime.endless && clock() < overdueAt) {
    budget = rounds + 4096;
    return true;
  }
  runtime.endless = true;
  if (runtime.runsTests) throw new Error("diffmut: this loop does not end");
  runtime.append("endless");
  return exit(70);
}

const runtime = {
  reportFile: join(STATE, "reports"),
  runsTests: false,
  endless: false,

  /** @param {number} key */
  on(key) {
    if (!seen[key]) report(key);
    return variants[key];
  },
  /** @param {number} key */
  enter: (key) => (report(key), key + 1),
  /** @param {number} first @param {unknown} value */
  truth: (first, value) => (report(value ? first : first + 1), value),
  /** @param {number} first @param {unknown} value */
  value: (first, value) => (report(value === undefined ? first + 1 : first), value),
  /** @param {number} first @param {any} left @param {any} right */
  lt: (first, left, right) => (watchTie(first, left, right), left < right),
  /** @param {number} first @param {any} left @param {any} right */
  le: (first, left, right) => (watchTie(first, left, right), left <= right),
  /** @param {number} first @param {any} left @param {any} right */
  gt: (first, left, right) => (watchTie(first, left, right), left > right),
  /** @param {number} first @param {any} left @param {any} right */
  ge: (first, left, right) => (watchTie(first, left, right), left >= right),
  round: () => ++rounds <= budget || overrun(),

  /** @param {number | string} word */
  append(word) {
    try {
      appendFileSync(runtime.reportFile, `${word} `);
    } catch {
      // A child that has given up its rights goes unheard.
    }
  },

  /** @param {Setting} next */
  activate(next) {
    for (const [site] of setting.switches) variants[site] = 0;
    setting = next;
    for (const [site, variant] of setting.switches) variants[site] = variant;
    runtime.restartCount();
  },

  /** Gives the rounds since the last call. */
  restartCount() {
    const counted = rounds;
    rounds = 0;
    budget = setting.loopBudget ?? Infinity;
    overdueAt = 0n;
    runtime.endless = false;
    return counted;
  },

  /** The keys that this thread has reported since the last call. */
  take() {
    const keys = [...reported.subarray(0, reportedCount)];
    for (const key of keys) seen[key] = 0;
    reportedCount = 0;
    return keys;
  },
};

for (const holder of [globalThis, process]) {
  Object.defineProperty(holder, "__diffmut__", { value: () => runtime, configurable: true });
}
try {
  runtime.activate(JSON.parse(readFileSync(join(STATE, "switches"), "utf8")));
} catch {
  // No run is on.
}

module.exports = runtime;
