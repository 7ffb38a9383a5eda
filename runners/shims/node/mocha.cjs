// The adapter for mocha. It is loaded before mocha's own command line, and takes over where that would load the files.
"use strict";

const { existsSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join, resolve } = require("node:path");

const { hideAdapter, lend, receive, send } = require("./channel.cjs");
const modules = require("./modules.cjs");
// Before mocha, which takes its timers when it loads.
require("./surroundings.cjs");

/** @typedef {InstanceType<typeof import("./run.cjs").Run>} Run */

const PRELOAD = join(__dirname, "mocha-preload.cjs");
const exit = process.exit.bind(process);
const program = process.argv[1];
const folder = program.slice(0, program.lastIndexOf("/node_modules/mocha/") + "/node_modules/mocha/".length);
const Mocha = require(["lib/mocha.js", "lib/mocha.cjs"].map((file) => join(folder, file)).find(existsSync) ?? folder);
const OVERRIDES = {
  reporter: function Silent() {},
  bail: false,
  forbidPending: false,
  failZero: false,
  parallel: false,
};
/** Test files that others may rely on: they declare no test, or hooks for all. @type {Map<string, boolean>} */
const isSetUp = new Map();

/** A run of its own, with the files of `--require` loaded anew. @param {any} first @param {Run} run */
async function renew(first, run) {
  /** @type {any[]} */
  const plugins = [];
  const fromProject = createRequire(join(process.cwd(), "package.json"));
  for (const name of [first.options.require ?? []].flat()) {
    const isFile = existsSync(name) || existsSync(`${name}.js`);
    const file = fromProject.resolve(isFile ? resolve(name) : name);
    const loaded = modules.isOwn(run.request.root, file) ? await modules.load(file) : require.cache[file]?.exports;
    plugins.push({ ...loaded?.default, ...loaded });
  }
  const { rootHooks: _hooks, ...options } = first.options;
  const [globalSetup, globalTeardown] = ["mochaGlobalSetup", "mochaGlobalTeardown"].map((name) =>
    plugins.flatMap((plugin) => plugin[name] ?? []),
  );
  const mocha = new Mocha({ ...options, globalSetup, globalTeardown });
  for (const { mochaHooks: hooks } of plugins) mocha.rootHooks(typeof hooks === "function" ? await hooks() : hooks);
  return Object.assign(mocha, { files: first.files });
}

/** @param {any} mocha @param {Run} run */
async function loadFiles(mocha, run) {
  const { suite } = mocha.lazyLoadFiles(true);
  const { tests, narrow, root } = run.request;
  const wanted = new Set(tests?.map((test) => join(root, test.file)));
  const hooks = () => [suite._beforeAll, suite._beforeEach, suite._afterEach, suite._afterAll].flat().length;
  for (const file of mocha.files.map((/** @type {string} */ name) => resolve(name))) {
    if (tests && narrow && !wanted.has(file) && isSetUp.get(file) === false) continue;
    const before = { hooks: hooks(), declared: suite.total() };
    suite.emit("pre-require", globalThis, file, mocha);
    suite.emit("require", await modules.load(file), file, mocha);
    suite.emit("post-require", globalThis, file, mocha);
    isSetUp.set(file, hooks() > before.hooks || suite.total() === before.declared);
  }
}

/** Leaves only the wanted tests, each followed by its spare turns. @param {any} suite @param {any} runner @param {Run} run */
function select(suite, runner, run) {
  suite.tests = suite.tests.flatMap((/** @type {any} */ test) => {
    const entry = run.admit(test.titlePath().join(" > "), test.file ?? run.file);
    if (!entry) return [];
    if (test.isPending() || runner._grep.test(test.fullTitle()) === Boolean(runner._invert)) {
      run.end(entry, "skipped");
      return [];
    }
    const turns = [test, ...Array.from({ length: entry.spare }, () => Object.assign(test.clone(), { pending: true }))];
    turns.forEach((turn, index) => entries.set(turn, { entry, next: turns[index + 1] }));
    return turns;
  });
  suite.suites.forEach((/** @type {any} */ inner) => select(inner, runner, run));
}

/** @type {WeakMap<object, { entry: any, next: any }>} */
const entries = new WeakMap();

/** @param {any} mocha @param {Run} run */
function runTests(mocha, run) {
  Object.assign(mocha.options, OVERRIDES);
  /** @type {any} */
  let current;
  const turnOf = (/** @type {any} */ test) => entries.get(test) ?? entries.get(test?.retriedTest?.());
  // The root's hooks run last, so this ends a test after all of its own.
  mocha.reporter(OVERRIDES.reporter).suite.afterEach(() => {
    if (!current?.state) return;
    const { entry, next } = /** @type {any} */ (turnOf(current));
    run.end(entry, current.state === "pending" ? "skipped" : current.state, current.err);
    current = undefined;
    if (next && run.isDue(entry)) next.pending = false;
    else if (run.stopped) runner.abort();
  });
  /** @type {any} */
  let runner;
  return new Promise((done) => {
    runner = mocha.run(() => done(runner.dispose()));
    runner.once("start", () => select(mocha.suite, runner, run));
    runner.on("test", (/** @type {any} */ test) => run.begin(turnOf((current = test))?.entry));
    // A test may turn its own limit off.
    Object.defineProperty(run, "ownTimers", { get: () => Number(runner.currentRunnable?.timeout() > 0) });
    runner.on("fail", (/** @type {any} */ failed, /** @type {unknown} */ error) => {
      if (failed === current) return void (failed.err = error);
      run.fail(error);
      runner.abort();
    });
  });
}

/** @param {any} first @param {Run | null} run */
async function serve(first, run) {
  const { Run } = require("./run.cjs");
  const preloaded = Object.keys(require.cache);
  for (let mocha = first; run; run = Run.next(), mocha = null) {
    if (first.options.exit) run.request.drain = "no";
    try {
      if (!mocha) modules.forgetImported(run.request.root);
      mocha ??= await renew(first, run);
      await loadFiles(mocha, run);
      await runTests(mocha, run);
    } catch (error) {
      run.fail(error);
    }
    run.catchStrays(Infinity);
    const required = [first.options.require ?? []].flat().map((name) => resolve(name));
    const imported = preloaded.filter((file) => required.some((name) => file.startsWith(name)));
    run.spent ??= modules.forgetRequired(run.request.root, imported);
    if (!(await run.finish())) break;
  }
  exit(0);
}

/** The first run starts before the files of `--require` load. */
function takeOver() {
  send("listed", { realms: [{ file: process.cwd(), project: "", kind: "" }], tidy: false });
  const run = receive() && require("./run.cjs").Run.next();
  if (!run) exit(0);
  Mocha.prototype.loadFilesAsync = function () {
    return serve(this, run);
  };
  process.argv.push("--no-parallel");
}

/** With flags for Node, mocha's program only starts another. */
function startsAnother() {
  const find = (/** @type {string} */ name) =>
    require([".js", ".cjs"].map((ending) => join(folder, "lib/cli", name + ending)).find(existsSync) ?? name);
  const names = Object.keys(find("options").loadOptions(process.argv.slice(2)));
  return names.some((name) => name === "node-option" || find("node-flags").isNodeFlag(name));
}

hideAdapter(PRELOAD);
if (/\/bin\/mocha(\.js)?$/.test(program) && startsAnother()) {
  lend((words) => words.splice(1, 0, "--require", PRELOAD).length === 0);
} else {
  takeOver();
}
