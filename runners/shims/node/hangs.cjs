// Notices two kinds of hang long before a clock could tell them from slowness.
"use strict";

const { clearInterval: stop, setInterval: every } = require("node:timers");
const { isMainThread, Worker, workerData } = require("node:worker_threads");

const { send } = require("./channel.cjs");

const LOOK_MS = 100;
/** One match of one regular expression, in processor time. */
const LONGEST_MATCH_MICROS = 1_000_000;
/** Standard streams, and a worker's line to its runner. */
const QUIET = ["PipeWrap", "TTYWrap", "MessagePort"];
const { cpuUsage, getActiveResourcesInfo } = process;

/** Odd while a match is being sought. @type {Int32Array | undefined} */
let matches;

/** Ends a match that backtracks without end. It slows all matching, so it is asked for only after a hang. @param {any} realm */
function watchMatches(realm) {
  if (!matches) {
    matches = new Int32Array(new SharedArrayBuffer(4));
    new Worker(__filename, { workerData: { matches }, execArgv: [], env: {} }).unref();
  }
  const [count, { prototype }] = [matches, realm.RegExp];
  prototype.exec = new Proxy(prototype.exec, {
    apply(exec, pattern, values) {
      count[0] |= 1;
      try {
        return Reflect.apply(exec, pattern, values);
      } finally {
        count[0] = (count[0] | 1) + 1;
      }
    },
  });
}

/** @param {Int32Array} count */
function watchdog(count) {
  const spent = () => cpuUsage().user;
  let [last, since] = [0, 0];
  for (const sleeper = new Int32Array(new SharedArrayBuffer(4)); ; Atomics.wait(sleeper, 0, 0, LOOK_MS / 2)) {
    const now = Atomics.load(count, 0);
    if (now !== last || now % 2 === 0) [last, since] = [now, spent()];
    else if (spent() - since > LONGEST_MATCH_MICROS) return send("stuck", { endless: true });
  }
}

/**
 * Ends a test that is overdue while nothing is left that could wake it.
 * @param {() => number | undefined} overdue gives the runner's own timers, if a test is overdue
 * @param {() => boolean} expire makes the runner's limit on the test run out now, if it has one
 * @returns {() => void} stops watching
 */
function watchWaits(overdue, expire) {
  const busy = () => getActiveResourcesInfo().filter((kind) => !QUIET.includes(kind));
  // Such as the one that redraws jest's status.
  const standing = busy().filter((kind) => kind === "Timeout").length;
  let idleLooks = 0;
  const timer = every(() => {
    const [own, pending] = [overdue(), busy()];
    const isIdle = own !== undefined && pending.length <= own + standing && pending.every((kind) => kind === "Timeout");
    idleLooks = isIdle ? idleLooks + 1 : 0;
    if (idleLooks === 2 && !expire()) send("stuck", { endless: false });
  }, LOOK_MS).unref();
  return () => stop(timer);
}

if (!isMainThread && workerData?.matches) watchdog(workerData.matches);

module.exports = { watchMatches, watchWaits };
