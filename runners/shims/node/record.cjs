// Loaded into every Node process of the project's test script. It lets builds run, passes over linters, and writes
// down how each test runner would have started instead of starting it.
"use strict";

const { ChildProcess } = require("node:child_process");
const { appendFileSync, realpathSync } = require("node:fs");
const { resolve } = require("node:path");
const { isMainThread } = require("node:worker_threads");

/** @type {Record<string, string>} */
const ADAPTERS = { vitest: "vitest", jest: "jest", "jest-cli": "jest", mocha: "mocha" };
const CHECKERS = [
  ...["eslint", "prettier", "standard", "semistandard", "ts-standard", "neostandard", "xo", "jshint", "oxlint"],
  ...["@biomejs/biome", "stylelint", "markdownlint-cli", "markdownlint-cli2", "snazzy", "knip", "publint"],
  ...["tsd", "tstyche", "vue-tsc", "svelte-check", "@arethetypeswrong/cli", "size-limit", "codecov", "coveralls"],
];
const COVERAGE = ["c8", "nyc"];

/** @param {object} entry */
function record(entry) {
  const whole = { node: [], program: [], folder: process.cwd(), environment: {}, files: [], ...entry };
  appendFileSync(String(process.env.DIFFMUT_RECORD), `${JSON.stringify(whole)}\n`);
}

/** Node's runner starts a process for each file that it finds, and each is made to end at once. */
function recordChildren() {
  const prototype = /** @type {any} */ (ChildProcess.prototype);
  const spawn = prototype.spawn;
  /** @param {{ args: string[], cwd?: string, envPairs: string[] }} options */
  prototype.spawn = function (options) {
    const environment = Object.fromEntries(options.envPairs.map((pair) => pair.split(/=(.*)/s, 2)));
    if (!environment.NODE_TEST_CONTEXT) return spawn.call(this, options);
    recordFile(options.args.slice(1, -1), String(options.args.at(-1)), options.cwd ?? process.cwd(), environment);
    return spawn.call(this, { ...options, file: "sh", args: ["sh", "-c", ":"], envPairs: ["PATH=/usr/bin:/bin"] });
  };
}

/** @param {string[]} flags @param {string} file @param {string} folder @param {object} environment */
function recordFile(flags, file, folder, environment) {
  const node = [process.execPath, ...flags];
  record({ adapter: "node-test", node, folder, environment, files: [resolve(folder, file)] });
}

function packageOfProgram() {
  try {
    return /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(realpathSync(process.argv[1]))?.[1] ?? "";
  } catch {
    return "";
  }
}

function intercept() {
  const [, program, ...rest] = process.argv;
  if (process.execArgv.includes("--test")) return recordChildren();
  if (process.env.NODE_TEST_CONTEXT) {
    recordFile(process.execArgv, program, process.cwd(), process.env);
    process.exit(0);
  }
  const owner = packageOfProgram();
  if (Object.hasOwn(ADAPTERS, owner)) {
    const node = [process.execPath, ...process.execArgv];
    record({ adapter: ADAPTERS[owner], node, program: [realpathSync(program), ...rest], environment: process.env });
    process.exit(0);
  }
  if (CHECKERS.includes(owner) || (owner === "typescript" && rest.includes("--noEmit"))) process.exit(0);
  if (owner === "typescript") record({ adapter: "tsc", program: [realpathSync(program), ...rest] });
  // No test has run, so a floor on coverage would stop the script.
  if (COVERAGE.includes(owner)) forgive();
  // Switches blur the types that are inferred, and `tsc` writes its output all the same.
  if (owner === "typescript" && process.env.DIFFMUT_SWITCHES) forgive();
}

function forgive() {
  process.on("exit", () => (process.exitCode = 0));
}

if (isMainThread && process.env.DIFFMUT_RECORD) intercept();
