// The adapter for vitest, in a worker. After each file it adds the next one that is asked for to the worker's own list,
// so vitest resets modules and mocks between them as it does for any two files.
import { fileURLToPath } from "node:url";

import document from "./document.cjs";
import modules from "./modules.cjs";
import runs from "./run.cjs";
import surroundings from "./surroundings.cjs";

const vitest = await import(String(process.env.DIFFMUT_VITEST));
const HOOKS = ["beforeAll", "beforeEach", "afterEach", "afterAll"];
const globals = /** @type {any} */ (globalThis);

/** @type {any} */
let run;
/** @type {Map<any, any>} */
const entries = new Map();
/** The hooks that each installed package declared when it loaded. @type {Map<string, [string, unknown[]][]>} */
const declaredHooks = new Map();
/** @type {Set<string>} */
const imported = new Set();

/** @param {any} task @returns {string[]} */
const titles = (task) => (task && task !== task.file ? [...titles(task.suite), task.name] : []);
/** @param {any} task @returns {boolean} */
const isSkipped = (task) => Boolean(task) && (task.mode === "skip" || task.mode === "todo" || isSkipped(task.suite));
/** @param {any} suite @returns {unknown} */
const errorOutsideTests = (suite) =>
  suite.result?.errors?.[0] ??
  suite.tasks
    .filter((/** @type {any} */ task) => task.tasks)
    .map(errorOutsideTests)
    .find(Boolean);

/** Skips the tests that are not wanted, and repeats the others for their spare turns. @param {any} suite */
function select(suite) {
  let isWanted = false;
  suite.shuffle = false;
  suite.tasks = [...new Set(suite.tasks)].flatMap((/** @type {any} */ task) => {
    if (task.tasks) {
      isWanted = select(task) || isWanted;
      return [task];
    }
    const entry = run.admit(titles(task).join(" > "), suite.file.filepath);
    if (entry && isSkipped(task)) run.end(entry, "skipped");
    if (!entry || isSkipped(task)) return [Object.assign(task, { mode: "skip" })];
    isWanted = true;
    entries.set(task, entry);
    entry.spare = task.concurrent ? 0 : entry.spare;
    return Array(entry.spare + 1).fill(task);
  });
  if (!isWanted && suite.tasks.length > 0 && !suite.result?.errors) suite.mode = "skip";
  return isWanted;
}

/** An installed package loads once, so the globals that it sets are kept, and the hooks that it declares are repeated. @param {string} id @param {() => Promise<unknown>} load */
async function importExternal(id, load) {
  const file = id.startsWith("file:") ? fileURLToPath(id) : id;
  if (modules.isOwn(run.request.root, file)) run.spent = `${file} cannot be loaded again`;
  const known = declaredHooks.get(id);
  if (known && !imported.has(id)) known.forEach(([name, values]) => globals[name](...values));
  imported.add(id);
  if (known) return load();
  /** @type {[string, unknown[]][]} */
  const hooks = [];
  declaredHooks.set(id, hooks);
  const kept = surroundings.keeping();
  const originals = HOOKS.filter((name) => globals[name]).map((name) => [name, globals[name]]);
  for (const [name, declare] of originals) {
    globals[name] = (/** @type {unknown[]} */ ...values) => (hooks.push([name, values]), declare(...values));
  }
  try {
    return await load();
  } finally {
    Object.assign(globals, Object.fromEntries(originals));
    kept();
  }
}

export default class Runner extends (vitest.TestRunner ?? vitest.VitestTestRunner) {
  /** Results go to diffmut, and vitest's main process is spared them. */
  silence() {
    for (const name of ["onTaskUpdate", "onCollected", "onCollectStart"]) {
      Object.assign(this, { [name]: async (/** @type {unknown} */ task) => super[name]?.(task) });
    }
    Object.assign(globals[Symbol.for("vitest:SAFE_TIMERS")] ?? {}, { setTimeout });
    const loader = this.moduleRunner?.evaluator ?? this.__vitest_executor;
    const name = loader.runExternalModule ? "runExternalModule" : "interopedImport";
    const load = loader[name].bind(loader);
    loader[name] = (/** @type {string} */ id) =>
      id.startsWith("node:") ? load(id) : importExternal(id, () => load(id));
  }

  /** @param {string[]} paths */
  async onBeforeCollect(paths) {
    if (!run) {
      this.silence();
      run = runs.Run.next();
    }
    if (!run) throw new Error("diffmut has no run for this worker");
    run.catchStrays(1);
    document.remember();
    return super.onBeforeCollect?.(paths);
  }

  /** @param {any[]} files */
  async onBeforeRunFiles(files) {
    files.forEach(select);
    run.loaded();
    return super.onBeforeRunFiles?.(files);
  }

  /** @param {any} test */
  async onBeforeRunTask(test) {
    const entry = entries.get(test);
    if (entry) test.mode = run.isDue(entry) ? "run" : "skip";
    if (entry?.again) test.result = undefined;
    run.ownTimers = Number(test.timeout > 0 && test.timeout < Infinity);
    await super.onBeforeRunTask(test);
    if (test.mode === "run" && test.result?.state !== "fail") run.begin(entry);
  }

  /** @param {any} test */
  async onAfterRunTask(test) {
    await super.onAfterRunTask(test);
    run.end(entries.get(test), test.result.state === "fail" ? "failed" : "passed", test.result.errors?.[0]);
  }

  /** A test that skips itself has no other hook after it. @param {any} context */
  extendTaskContext(context) {
    const { skip, task } = context;
    context.skip = (/** @type {unknown[]} */ ...values) => {
      if (values[0] !== false && entries.has(task)) run.end(entries.get(task), "skipped");
      return skip(...values);
    };
    return super.extendTaskContext(context);
  }

  /** @param {any[]} files */
  async onAfterRunFiles(files) {
    await super.onAfterRunFiles(files);
    const error = files.map(errorOutsideTests).find(Boolean);
    if (error && !run.stopped) run.fail(error);
    entries.clear();
    imported.clear();
    const { vi } = globals.__vitest_index__;
    [vi.useRealTimers, vi.restoreAllMocks, vi.unstubAllGlobals, vi.unstubAllEnvs].forEach((undo) => undo());
    document.restore();
    run.spent ??= modules.forgetRequired(run.request.root);
    run.request.drain = "no";
    run = (await run.finish()) && runs.Run.next();
    const queue = this.workerState.ctx.files;
    if (process.env.DIFFMUT_VITEST_3) await this.goOnAlone();
    else if (run) queue.push({ ...queue[0], filepath: run.file });
  }

  /** vitest 3 works from a copy of its list, so its loop is stood in for. */
  async goOnAlone() {
    if (this.isLooping) return;
    this.isLooping = true;
    const { startTests } = await import(String(process.env.DIFFMUT_VITEST_3));
    const { moduleCache } = this.workerState;
    while (run) {
      globals.__vitest_index__.vi.resetConfig();
      this.__vitest_executor.mocker.reset();
      globals.__vitest_index__.vi.resetModules();
      [...moduleCache.keys()].forEach((id) => id.startsWith("mock:") && moduleCache.delete(id));
      this.workerState.filepath = run.file;
      await startTests([{ filepath: run.file }], this);
    }
  }
}
