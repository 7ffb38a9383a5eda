// The adapter for vitest, in its main process. It is the main program, and starts one worker at a time, on request.
"use strict";

const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");

const { lend, receive, send } = require("./channel.cjs");

const RUNNER = join(__dirname, "vitest-runner.mjs");
const [, , program, ...words] = process.argv;
const manifest = createRequire(program)("./package.json");
/** @type {Record<string, string>} Workers in a virtual machine reload nothing between files. */
const POOLS = { forks: "forks", threads: "threads", vmForks: "forks", vmThreads: "threads" };

/** @param {string} name */
function exported(name) {
  let target = manifest.exports[name];
  while (typeof target === "object") target = target.import ?? target.default;
  return String(pathToFileURL(join(program, "..", target)));
}

/** Files of one kind can share a worker. @param {any} specification */
function kindOf({ project: { config, name }, moduleId }) {
  const pragmas = readFileSync(moduleId, "utf8").match(/@(?:(?:vitest|jest)-environment|module-tag).*/g);
  const isMatched = config.environmentMatchGlobs?.length || config.poolMatchGlobs?.length;
  return [name, pragmas, isMatched ? moduleId : ""].join(" ");
}

/** @param {any} config */
function adapt(config) {
  if (config.runner === RUNNER) return;
  if (config.runner || config.browser?.enabled || !POOLS[config.pool]) throw new Error("this runner is not supported");
  Object.assign(config, { runner: RUNNER, pool: POOLS[config.pool], bail: 0 });
  for (const holder of [config, config.poolOptions?.forks, config.poolOptions?.threads]) {
    if (holder) holder.isolate = true;
  }
}

async function start() {
  const { createVitest, parseCLI } = await import(exported("./node"));
  const { filter, options } = parseCLI(["vitest", ...words]);
  const { exclude: cliExclude, ...given } = options;
  const overrides = { run: true, watch: false, update: false, reporters: [{}], reporter: undefined, api: false };
  const off = { coverage: { enabled: false }, typecheck: { enabled: false }, ui: false, cliExclude };
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  // vitest keeps transformed modules in the temporary folder, which is emptied before each run.
  const { TMPDIR, DIFFMUT_KEPT } = process.env;
  process.env.TMPDIR = DIFFMUT_KEPT;
  const all = { ...given, ...overrides, ...off };
  const vitest = await (parseInt(manifest.version) < 5 ? createVitest("test", all) : createVitest(all));
  process.env.TMPDIR = TMPDIR;
  process.env.DIFFMUT_VITEST = exported(parseInt(manifest.version) < 5 ? "./runners" : ".");
  if (parseInt(manifest.version) < 4) {
    process.env.DIFFMUT_VITEST_3 = String(pathToFileURL(createRequire(program).resolve("@vitest/runner")));
  }
  [vitest, ...vitest.projects].forEach(({ config }) => adapt(config));
  const found = await vitest.globTestSpecifications(filter);
  const specifications = found.filter((/** @type {any} */ { pool }) => pool !== "typescript");
  await vitest.initializeGlobalSetup(specifications);
  return { vitest, specifications };
}

async function serve() {
  const { vitest, specifications } = await start();
  const realms = specifications.map((/** @type {any} */ one) => ({
    file: one.moduleId,
    project: one.project.name,
    kind: kindOf(one),
  }));
  const configs = [vitest.config, ...vitest.projects.map((/** @type {any} */ project) => project.config)];
  send("listed", { realms, tidy: configs.some((config) => config.globalSetup?.length > 0) });
  let code = 0;
  lend(
    (child) => child.some((word) => /\/(tinypool|vitest)\/dist\//.test(word)),
    (child) => child.once("exit", (status) => (code = status ?? 1)),
  );
  for (let wanted; (wanted = receive()); code = 0) {
    const isWanted = (/** @type {any} */ one) => one.file === wanted.file && one.project === wanted.project;
    const { project, moduleId } = specifications[realms.findIndex(isWanted)];
    await vitest.runTestSpecifications([project.createSpecification(moduleId)]).catch(console.error);
    vitest.state.getUnhandledErrors().forEach((/** @type {unknown} */ error) => console.error(error));
    send("exit", { code });
  }
  await vitest.close();
  process.exit(0);
}

serve();
