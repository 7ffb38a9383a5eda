// The adapter for jest: a `runner`, which jest hands the test files once its configuration and global set-up are done.
"use strict";

const { createRequire } = require("node:module");
const { join } = require("node:path");

const { receive, send } = require("./channel.cjs");

const exit = process.exit.bind(process);

/** The runner that this jest would have used. */
function usualRunner() {
  const core = Object.keys(require.cache).find((file) => file.includes("/node_modules/@jest/core/"));
  return createRequire(String(core))("jest-runner").default;
}

/**
 * Our hooks go around jest-circus. ts-jest checks no types, since the plain command does that before a pass.
 * @param {any} config @param {boolean} cautious whether ts-jest must read the whole program to translate one file
 */
function adapted(config, cautious) {
  const quick = cautious ? { diagnostics: false } : { diagnostics: false, isolatedModules: true };
  const transform = config.transform.map((/** @type {any[]} */ [pattern, path, options]) => {
    const legacy = config.globals?.["ts-jest"];
    return [pattern, path, isTsJest(path) ? { ...legacy, ...options, ...quick } : options];
  });
  return { ...config, transform, testRunner: join(__dirname, "jest-circus.cjs"), diffmutFramework: config.testRunner };
}

/** @param {string} path */
const isTsJest = (path) => path.includes("/node_modules/ts-jest/");

/** What `types.cjs` needs to check a file as ts-jest would. @param {any} config */
function typeCheckers(config) {
  return config.transform.flatMap((/** @type {any[]} */ [pattern, transformer, given]) => {
    const options = { ...config.globals?.["ts-jest"], ...given };
    const checks = isTsJest(transformer) && options.diagnostics !== false && !options.isolatedModules;
    return checks ? [{ pattern, transformer, options, config }] : [];
  });
}

module.exports = class Runner {
  supportsEventEmitters = true;

  /** @param {any} globalConfig @param {any} context */
  constructor(globalConfig, context) {
    const overrides = { collectCoverage: false, randomize: false, silent: true, verbose: false, noStackTrace: true };
    const updateSnapshot = globalConfig.updateSnapshot === "all" ? "new" : globalConfig.updateSnapshot;
    this.tidy = Boolean(globalConfig.globalTeardown);
    this.usual = new (usualRunner())({ ...globalConfig, ...overrides, updateSnapshot }, context);
  }

  on() {
    return () => {};
  }

  /** @param {any[]} found @param {any} watcher */
  async runTests(found, watcher) {
    const contexts = [...new Set(found.map((test) => test.context))];
    if (!contexts.every(({ config }) => config.testRunner.includes("jest-circus"))) throw new Error("not jest-circus");
    const ours = [false, true].map(
      (cautious) =>
        new Map(contexts.map((context) => [context, { ...context, config: adapted(context.config, cautious) }])),
    );
    const nameOf = (/** @type {any} */ { config }) => (contexts.length > 1 ? (config.displayName?.name ?? "") : "");
    const realms = found.map((test) => ({ file: test.path, project: nameOf(test.context), kind: "" }));
    const tidy = this.tidy || contexts.some(({ config }) => config.globalTeardown);
    send("listed", { realms, tidy, checkers: contexts.flatMap(({ config }) => typeCheckers(config)) });
    if (!receive()) return;
    const { Run } = require("./run.cjs");
    const circus = require("./jest-circus.cjs");
    /** @type {any} */
    let run;
    this.usual.on("test-file-failure", (/** @type {any[]} */ [, error]) => run.fail(error));
    this.usual.on("test-file-success", (/** @type {any[]} */ [, { testExecError }]) => {
      if (testExecError) run.fail(testExecError);
    });
    while ((run = circus.current = Run.next())) {
      const isWanted = (/** @type {any} */ test) =>
        test.path === run.file && nameOf(test.context) === run.request.project;
      const tests = found
        .filter(isWanted)
        .map((test) => ({ ...test, context: ours[Number(run.request.cautious)].get(test.context) }));
      run.catchStrays(0);
      await this.usual.runTests(tests, watcher, { serial: true });
      run.request.drain = "no";
      if (!(await run.finish())) break;
    }
    if (!tidy) exit(0);
  }
};
