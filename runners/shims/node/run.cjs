// One load of a test file: switches the mutants on, says which tests are due, and reports on each in the order asked.
"use strict";

const { accessSync, constants, openSync, readSync } = require("node:fs");
const { dirname, join, relative } = require("node:path");

const { receive, send } = require("./channel.cjs");
const hangs = require("./hangs.cjs");
const runtime = require("./runtime.cjs");
const surroundings = require("./surroundings.cjs");
const watch = require("./watch.cjs");

/**
 * @typedef {{ id: string, file: string, spare: number, promptMs: number | null }} Wanted
 * @typedef {import("./runtime.cjs").Setting & {
 *   file: string, root: string, tests: Wanted[] | null, narrow: boolean, drain: "no" | "briefly" | "fully",
 *   onFailure: "stop" | "keep-going" | "retry" | "revisit", watchMatches: boolean, cautious: boolean,
 * }} Request `tests` is null where all are wanted, and not yet known.
 * @typedef {{
 *   position: number, id: string, title: string, file: string, spare: number, turns: number, again: boolean,
 *   hits: Set<number>, shared: number[], startedAt: bigint, sharedNs: bigint,
 * }} Entry `spare` is how many more turns than one the test may be asked to take.
 * @typedef {"passed" | "skipped" | "failed"} Outcome
 */

const clock = process.hrtime.bigint;
const reports = openSync(runtime.reportFile, "a+");
const chunk = Buffer.alloc(1 << 16);
let reportsRead = 0;

/** What this thread, and all that it started, have reached since the last call. */
function takeHits() {
  let text = "";
  for (let length; (length = readSync(reports, chunk, 0, chunk.length, reportsRead)); reportsRead += length) {
    text += chunk.toString("latin1", 0, length);
  }
  runtime.endless ||= text.includes("endless");
  return [...runtime.take(), ...(text.match(/\d+/g) ?? []).map(Number)];
}

/** @param {any} error */
function describe(error) {
  try {
    // eslint-disable-next-line no-control-regex
    return String(error?.message ?? error).replace(/\x1b\[[\d;]*m/g, "");
  } catch {
    return "an error that cannot be printed";
  }
}

/** Whether confinement, and not the folder's own permissions, caused an error. @param {string} message */
function wasRefused(message) {
  const path = /EACCES: permission denied, \w+ (?:'[^']*' -> )?'([^']*)'/.exec(message)?.[1];
  try {
    return path !== undefined && !path.startsWith(process.cwd()) && (accessSync(dirname(path), constants.W_OK), true);
  } catch {
    return false;
  }
}

class Run {
  /** Waits for the next request; `null` if this worker is to end. */
  static next() {
    send("ready", { pid: process.pid });
    const request = receive();
    return request && new Run(request);
  }

  /** @param {Request} request */
  constructor(request) {
    this.request = request;
    this.file = join(request.root, request.file);
    this.stopped = false;
    /** Why this process can run no other file faithfully. @type {string | null} */
    this.spent = null;
    /** @type {string | null} */
    this.failure = null;
    /** @type {Map<string, number>} */
    this.counts = new Map();
    /** @type {Map<string, number>} */
    this.positions = new Map();
    request.tests?.forEach(({ id, file }, position) => {
      const [, place, key] = /** @type {string[]} */ (/^\d+:(\d+):(.*)$/s.exec(id));
      this.positions.set(`${file}\0${place}`, position).set(`${file}\0${key}`, position);
    });
    /** @type {Entry[]} */
    this.entries = [];
    /** @type {Map<number, object>} */
    this.results = new Map();
    this.reported = 0;
    /** @type {Set<Entry>} */
    this.running = new Set();
    /** @type {number[]} */
    this.between = [];
    this.isLoaded = false;
    runtime.runsTests = true;
    runtime.take();
    runtime.activate(request);
    reportsRead = 0;
    watch.start();
    surroundings.remember();
    if (request.watchMatches) hangs.watchMatches(globalThis);
    /** The timers by which the runner limits the running test. */
    this.ownTimers = 1;
    this.stopWatching = hangs.watchWaits(
      () => (this.isOverdue() && !surroundings.hasHiddenWork() ? this.ownTimers : undefined),
      () => this.expire(),
    );
    this.since = clock();
  }

  expire() {
    this.running.forEach((entry) => (entry.spare = 0));
    return this.ownTimers > 0 && surroundings.fireLastTimer();
  }

  isOverdue() {
    const [entry, ...others] = this.running;
    const promptMs = entry && others.length === 0 && this.request.tests?.[entry.position].promptMs;
    return typeof promptMs === "number" && clock() - entry.startedAt > promptMs * 1e6;
  }

  /** @param {string} key */
  count(key) {
    const before = this.counts.get(key) ?? 0;
    this.counts.set(key, before + 1);
    return before;
  }

  /**
   * Call this for each test, in the order in which they run. A test is known by its title, or by its place where the
   * title holds the clock or a mutated value.
   * @param {string} title @param {string} path
   * @returns {Entry | undefined} nothing for a test that is not wanted
   */
  admit(title, path) {
    const file = relative(this.request.root, path);
    const [place, key] = [this.count(file), `${this.count(`${file}\0${title}`)}:${title}`];
    const { tests } = this.request;
    const position = tests
      ? (this.positions.get(`${file}\0${key}`) ?? this.positions.get(`${file}\0${place}`))
      : this.entries.length;
    if (position === undefined) return undefined;
    const names = { position, id: `${position}:${place}:${key}`, title, file };
    const turns = { spare: tests?.[position].spare ?? 0, turns: 0, again: false };
    this.entries.push({ ...names, ...turns, hits: new Set(), shared: [], startedAt: 0n, sharedNs: 0n });
    return this.entries.at(-1);
  }

  /** Whether a test's next turn is to be taken. @param {Entry} entry */
  isDue(entry) {
    return entry.turns === 0 ? !this.stopped : entry.again;
  }

  /** Whether no test is left to wait for. */
  isComplete() {
    return this.stopped || this.reported === this.request.tests?.length;
  }

  loaded() {
    if (this.isLoaded) return;
    this.isLoaded = true;
    send("loaded", { hits: takeHits(), micros: Number((clock() - this.since) / 1000n) });
    this.since = clock();
    this.checkLoops();
  }

  checkLoops() {
    if (runtime.endless) this.fail("diffmut: this loop does not end");
    runtime.restartCount();
  }

  /** Credits what was reached to every test that is running, or else to the set-up that tests share. */
  credit() {
    const hits = takeHits();
    if (this.running.size === 0) this.between.push(...hits);
    for (const entry of this.running) hits.forEach((key) => entry.hits.add(key));
  }

  /** @param {Entry} entry */
  begin(entry) {
    if (this.running.has(entry)) return;
    this.loaded();
    this.credit();
    entry.startedAt = clock();
    if (this.running.size === 0) {
      this.checkLoops();
      entry.sharedNs = entry.startedAt - this.since;
    }
    entry.shared = this.between.splice(0);
    entry.hits = new Set(entry.shared);
    this.running.add(entry);
  }

  /** @param {Entry} entry @param {Outcome} outcome @param {unknown} [error] */
  end(entry, outcome, error) {
    this.begin(entry);
    this.credit();
    this.running.delete(entry);
    const { endless } = runtime;
    const failed = outcome === "failed" || endless;
    const detail = failed ? describe(error ?? "a loop never ended") : "";
    const { id, title, file, position } = entry;
    const result = {
      ...(this.request.tests ? {} : { found: { id, title, file } }),
      outcome: failed ? (wasRefused(detail) ? "refused" : "failed") : outcome,
      detail: detail.replace(/\s+/g, " ").slice(0, 300),
      endless,
      hits: [...entry.hits],
      sharedHits: entry.shared,
      sharedMs: Number(entry.sharedNs / 1_000_000n),
      micros: Number((clock() - entry.startedAt + entry.sharedNs) / 1000n),
      rounds: runtime.restartCount(),
    };
    const isFirstTurn = entry.turns++ === 0;
    if (isFirstTurn && (position < this.reported || this.results.has(position))) {
      // A mutant has changed the list of tests, and two answer to one position.
      if (failed) this.fail(detail);
    } else if (isFirstTurn) {
      this.results.set(position, result);
      this.stopped ||= failed && this.request.onFailure !== "keep-going";
      this.flush();
    } else {
      send("turn", result);
    }
    this.askForTurn(entry, failed);
    this.since = clock();
  }

  /** @param {Entry} entry @param {boolean} failed */
  askForTurn(entry, failed) {
    const wanted = entry.turns > 1 || (this.request.onFailure === "revisit" ? !failed : failed && !runtime.endless);
    const inOrder = this.running.size === 0 && this.reported === entry.position + 1;
    const wasSwitched = entry.again;
    entry.again = false;
    if (wanted && inOrder && entry.spare > 0) {
      send("again", { left: entry.spare + 1 - entry.turns });
      const switches = receive();
      entry.again = switches !== null;
      if (entry.again) runtime.activate({ ...this.request, switches });
    }
    if (wasSwitched && !entry.again) runtime.activate(this.request);
  }

  flush() {
    for (let result; (result = this.results.get(this.reported)); this.results.delete(this.reported++)) {
      send("test", result);
    }
  }

  /** A failure outside any test's own verdict: in loading, in a hook, or in code that nothing awaits. @param {unknown} error */
  fail(error) {
    this.failure ??= runtime.endless ? "a loop never ended" : describe(error).slice(0, 300);
    this.stopped = true;
  }

  /** Reports on the tests that never ran, so that none holds back those after it. */
  settle() {
    const total = this.request.tests?.length ?? this.entries.length;
    const admitted = new Map(this.entries.map((entry) => [entry.position, entry]));
    while (this.reported < total && (this.stopped ? this.results.size > 0 : true)) {
      const entry = admitted.get(this.reported);
      const found = entry && !this.request.tests && { found: { id: entry.id, title: entry.title, file: entry.file } };
      const nothing = { detail: "", endless: false, hits: [], sharedHits: [], sharedMs: 0, micros: 0, rounds: 0 };
      this.results.set(this.reported, { ...found, ...nothing, outcome: entry ? "skipped" : "absent" });
      this.flush();
    }
  }

  /** Says whether this process can take another request. */
  async finish() {
    this.loaded();
    this.stopWatching();
    const drained = await surroundings.settle(this.stopped ? "no" : this.request.drain);
    this.running.clear();
    this.credit();
    this.checkLoops();
    this.settle();
    const spent = surroundings.restore() ?? this.spent;
    send("done", { failure: this.failure, hits: this.between, shares: watch.shared(), drained, spent });
    return spent === null;
  }

  /** Counts errors that nothing catches, unless a test listens for them. @param {number} own the runner's listeners */
  catchStrays(own) {
    for (const event of ["uncaughtException", "unhandledRejection"]) {
      process.on(event, (error) => process.listenerCount(event) > own + 1 || this.fail(error));
    }
  }
}

module.exports = { Run };
