// The adapter for `node:test`. It is the main program, and loads one test file after another under one root test.
"use strict";

const { AsyncResource, createHook } = require("node:async_hooks");
const { setImmediate: nextTurn } = require("node:timers/promises");

const { receive, send } = require("./channel.cjs");
const modules = require("./modules.cjs");
const { Run } = require("./run.cjs");

const forced = process.execArgv.includes("--test-force-exit");
const exit = process.exit.bind(process);
// Node finds a test's parent by the asynchronous context, which must not be that of an earlier file's test.
const topLevel = new AsyncResource("diffmut");
// What a flag such as `--import` has loaded cannot be loaded again.
const isPreloaded = () => require("node:fs").statSync(require("./runtime.cjs").reportFile).size > 0;

/** The root test, which Node shows to hooks on asynchronous resources alone. @returns {any} */
function findRoot() {
  /** @type {any} */
  let found;
  const hook = createHook({ init: (_id, type, _trigger, resource) => void (type === "Test" && (found ??= resource)) });
  const listeners = process.listeners("beforeExit");
  hook.enable();
  require("node:test").after(() => {});
  hook.disable();
  // Or the root would close for good when the first file has run out.
  process.listeners("beforeExit").forEach((added) => listeners.includes(added) || process.off("beforeExit", added));
  found.root.reporter.push = () => true;
  return found.root;
}

const root = findRoot();
const prototype = Object.getPrototypeOf(root);
const { createSubtest, run: runTest, runHook } = prototype;

/** @type {InstanceType<typeof Run>} */
let run;
/** This file's tests and suites; for a test, its entry. @type {Map<any, any>} */
const own = new Map();
/** @type {Set<any>} */
const wantedSuites = new Set();
let active = 0;
let wake = () => {};

/** @param {any} test */
const isSuite = (test) => test.constructor.name === "Suite";
/** @param {any} test @returns {any[]} */
const lineage = (test) => (test === root ? [] : [...lineage(test.parent), test]);

/** @param {any} Factory @param {any[]} rest */
prototype.createSubtest = function (Factory, ...rest) {
  // A suite declares its tests while it is being made, before it can be known as this file's.
  const parent = this.finished && !own.has(this) ? root : this;
  const create = () => createSubtest.call(parent, Factory, ...rest);
  if (Factory.name === "Suite" || (parent !== root && !isSuite(parent))) return remembered(create(), undefined);
  const name = typeof rest[0] === "string" ? rest[0] : rest.find((value) => value?.name)?.name;
  const entry = run.admit([...lineage(parent).map((suite) => suite.name), name].join(" > "), run.file);
  if (!entry) return { root, start: async () => {} };
  lineage(parent).forEach((suite) => wantedSuites.add(suite));
  const turns = Array.from({ length: entry.spare + 1 }, () => remembered(create(), entry));
  if (parent === root) {
    const start = turns[0].start;
    turns[0].start = () => Promise.all([start.call(turns[0]), ...turns.slice(1).map((turn) => turn.start())]);
  }
  return turns[0];
};

/** @param {any} test @param {unknown} entry */
function remembered(test, entry) {
  own.set(test, entry);
  if (!entry && isSuite(test)) {
    const { run: runSuite } = test;
    test.run = () => counted(() => runSuite.call(test));
  }
  return test;
}

/** @param {() => Promise<unknown>} work */
async function counted(work) {
  active++;
  try {
    return await work();
  } finally {
    active--;
    wake();
  }
}

/** @param {string} kind @param {unknown[]} rest */
prototype.runHook = async function (kind, ...rest) {
  if (!isSuite(this) || wantedSuites.has(this) || !run.request.tests) return runHook.call(this, kind, ...rest);
};

prototype.run = function () {
  const entry = own.get(this);
  if (entry && !run.isDue(entry)) {
    Object.assign(this, { skipped: true, fn() {}, expectedAssertions: undefined });
  } else if (entry) {
    run.begin(entry);
    // This starts the next test, so the result is taken first.
    beforePostRun(this, () => conclude(this, entry));
  }
  return counted(() => runTest.call(this));
};

/** @param {any} test @param {() => void} work */
function beforePostRun(test, work) {
  test.postRun = (/** @type {unknown} */ error) => {
    delete test.postRun;
    work();
    test.postRun(error);
  };
}

/** @param {any} test @param {any} entry */
function conclude(test, entry) {
  const failed = [test, ...test.subtests].find((one) => !one.isTodo && !(one.passed && (one === test || one.finished)));
  const error = failed?.error?.cause ?? failed?.error ?? "a subtest did not finish";
  if (test.skipped || test.isTodo) run.end(entry, failed && !test.isTodo ? "failed" : "skipped", error);
  else run.end(entry, failed ? "failed" : "passed", error);
}

/** Waits for the tests, including any that a callback declares later. */
async function testsEnd() {
  let drained = false;
  const drain = () => ((drained = true), nextTurn().then(wake));
  process.once("beforeExit", drain);
  const isIdle = () => active === 0 && [...own.keys()].every((test) => test.finished);
  do await nextTurn();
  while (
    !drained &&
    !(isIdle() && (run.isComplete() || forced)) &&
    (await new Promise((done) => (wake = () => done(1))))
  );
  process.off("beforeExit", drain);
  if (isIdle()) return;
  run.spent = "a test is still waiting";
  run.fail("a test was still waiting when nothing was left to wait for");
}

async function serve() {
  for (let isFirst = true; (run = Run.next()); isFirst = false) {
    if (isFirst && isPreloaded()) run.spent = "a flag has loaded instrumented code";
    if (forced) run.request.drain = "no";
    if (!isFirst) modules.forgetImported(run.request.root);
    process.argv[1] = root.entryFile = run.file;
    Object.values(root.hooks).forEach((hooks) => Array.isArray(hooks) && hooks.splice(0));
    Object.assign(root, { error: null }).hooks.ownAfterEachCount = 0;
    run.ownTimers = 0;
    run.catchStrays(1);
    topLevel.runInAsyncScope(() => counted(() => modules.load(run.file).catch((error) => run.fail(error))));
    await testsEnd();
    await root.runHook("after", root.getRunArgs()).catch((/** @type {any} */ error) => run.fail(error.cause));
    const failedSuite = [...own.keys()].find((test) => isSuite(test) && !test.passed && !test.isTodo);
    if (!run.stopped && failedSuite && failedSuite.error?.failureType !== "subtestsFailed") {
      run.fail(failedSuite.error?.cause ?? failedSuite.error);
    }
    own.clear();
    wantedSuites.clear();
    require("node:test").mock.reset();
    run.spent ??= modules.forgetRequired(run.request.root);
    if (root.harness.snapshotManager?.cache.size > 0) run.spent = "snapshots are counted for the whole process";
    if (!(await run.finish())) break;
  }
  exit(0);
}

send("listed", { realms: [], tidy: false });
if (receive()) serve();
