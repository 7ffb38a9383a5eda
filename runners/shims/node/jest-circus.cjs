// A `testRunner` for jest that is jest-circus, with a handler for its events. It runs outside the tests' sandbox.
"use strict";

/** @typedef {InstanceType<typeof import("./run.cjs").Run>} Run */

/** @param {any} block @returns {string[]} */
const titles = (block) => (block.parent ? [...titles(block.parent), block.name] : []);
/** @param {any} errors */
const firstOf = (errors) => (Array.isArray(errors[0]) ? (errors[0][0] ?? errors[0][1]) : errors[0]);

/** @param {Run} run @param {string} path @param {any} sandbox */
function handler(run, path, sandbox) {
  /** @type {Map<any, any>} */
  const entries = new Map();

  /** Leaves only the wanted tests, and says whether there are any. @param {any} block */
  function select(block) {
    block.children = block.children.filter((/** @type {any} */ child) => {
      if (child.type === "describeBlock") return select(child);
      const entry = run.admit(titles(child).join(" > "), path);
      return entry && entries.set(child, entry);
    });
    return block.children.length > 0;
  }

  /** @param {any} test @param {any} entry */
  function conclude(test, entry) {
    const retries = parseInt(sandbox[Symbol.for("RETRY_TIMES")], 10) || 0;
    if (test.errors.length > 0 && test.invocations <= retries) return;
    if (test.concurrent) entry.spare = 0;
    run.end(entry, test.errors.length > 0 ? "failed" : "passed", firstOf(test.errors));
    if (run.isDue(entry)) {
      const turn = { ...test, errors: [], status: null, seenDone: false, invocations: 0, retryReasons: [] };
      const { children } = test.parent;
      children.splice(children.indexOf(test) + 1, 0, turn);
      entries.set(turn, entry);
      sandbox[Symbol.for("$$jest-matchers-object")]?.state.snapshotState?.clear();
    } else if (run.stopped) {
      entries.forEach((_, other) => (other.mode = other.status ? other.mode : "skip"));
    }
  }

  return (/** @type {any} */ event, /** @type {any} */ state) => {
    const entry = entries.get(event.test);
    if (event.name === "run_start") {
      select(state.rootDescribeBlock);
      run.loaded();
      // Concurrent tests may start at any time from here on.
      entries.forEach((concurrent, test) => test.concurrent && run.begin(concurrent));
    } else if (event.name === "test_started") {
      run.begin(entry);
    } else if (event.name === "test_done") {
      conclude(event.test, entry);
    } else if ((event.name === "test_skip" || event.name === "test_todo") && !run.stopped) {
      run.end(entry, "skipped");
    }
  };
}

/** @param {any} globalConfig @param {any} config @param {any} environment @param {any} runtime @param {string} path */
function framework(globalConfig, config, environment, runtime, path) {
  const [ours, theirs] = [handler(framework.current, path, environment.global), environment.handleTestEvent];
  environment.handleTestEvent = (/** @type {any} */ event, /** @type {any} */ state) => {
    const result = theirs?.call(environment, event, state);
    return result?.then ? result.then(() => ours(event, state)) : ours(event, state);
  };
  if (framework.current.request.watchMatches) require("./hangs.cjs").watchMatches(environment.global);
  const circus = require(config.diffmutFramework);
  return (circus.default ?? circus)(globalConfig, config, environment, runtime, path);
}

/** @type {any} */
framework.current = null;

module.exports = framework;
