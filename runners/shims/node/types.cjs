// Says which edits the type checkers in the tests' path would refuse, with the project's own TypeScript and settings.
"use strict";

const { spawnSync } = require("node:child_process");
const { readFileSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { dirname, join, resolve } = require("node:path");

const { receive, send } = require("./channel.cjs");

/** @typedef {(file: string, text: string) => string | undefined} Check gives the first error */

/** @param {{ transformer: string, pattern: string, options: object, config: object }} given @returns {Check} */
function tsJest({ transformer, pattern, options, config }) {
  const loaded = require(transformer);
  const compiler = (loaded.default ?? loaded).createTransformer(options);
  const cacheFS = new Map();
  return (file, text) => {
    try {
      cacheFS.set(file, text);
      if (new RegExp(pattern).test(file)) compiler.process(text, file, { config, cacheFS, instrument: false });
    } catch (error) {
      const { diagnosticCodes, message } = /** @type {any} */ (error);
      // eslint-disable-next-line no-control-regex
      return diagnosticCodes && /TS\d+: .*/.exec(message.replace(/\x1b\[[\d;]*m/g, ""))?.[0];
    }
  };
}

/** @typedef {{ program: string, words: string[], folder: string }} Compiler */

/** TypeScript 7 has no language service to call, and is quick enough to run for each edit. @param {Compiler} given @returns {Check} */
function nativeTsc({ program, words, folder }) {
  return (file, text) => {
    writeFileSync(file, text);
    const command = [program, ...words, "--noEmit", "--pretty", "false"];
    const { stdout } = spawnSync(process.execPath, command, { cwd: folder, encoding: "utf8" });
    // An error with no place in the source, such as a full disk, says nothing of the edit.
    return /\(\d+,\d+\): error (TS\d+: .*)/.exec(stdout)?.[1];
  };
}

/** @param {Compiler} given @returns {Check} */
function tsc({ program, words, folder }) {
  if (parseInt(createRequire(program)("../package.json").version) >= 7) return nativeTsc({ program, words, folder });
  const ts = createRequire(program)("..");
  if (words.some((word) => word === "-b" || word === "--build")) return () => undefined;
  const { options } = ts.parseCommandLine(words);
  const named = resolve(folder, options.project ?? ".");
  const path = named.endsWith(".json") ? named : join(named, "tsconfig.json");
  const parsed = ts.parseJsonConfigFileContent(
    ts.readConfigFile(path, ts.sys.readFile).config,
    ts.sys,
    dirname(path),
    options,
  );
  /** @type {Map<string, string>} */
  const texts = new Map();
  const service = ts.createLanguageService({
    ...ts.sys,
    useCaseSensitiveFileNames: () => true,
    getCurrentDirectory: () => folder,
    getCompilationSettings: () => parsed.options,
    getDefaultLibFileName: ts.getDefaultLibFilePath,
    getScriptFileNames: () => parsed.fileNames,
    getScriptVersion: (/** @type {string} */ file) => texts.get(file) ?? "",
    getScriptSnapshot: (/** @type {string} */ file) =>
      ts.ScriptSnapshot.fromString(texts.get(file) ?? ts.sys.readFile(file) ?? ""),
  });
  return (file, text) => {
    texts.set(file, text);
    const [error] = service.getProgram().getSourceFile(file) ? service.getSemanticDiagnostics(file) : [];
    return error && `TS${error.code}: ${ts.flattenDiagnosticMessageText(error.messageText, " ")}`;
  };
}

/** @type {{ checkers: any[], edits: [string, string][] }} */
const { checkers, edits } = receive();
const checks = checkers.map((checker) => (checker.transformer ? tsJest(checker) : tsc(checker)));
/** @param {string} file @param {string} text */
const firstError = (file, text) => checks.map((check) => check(file, text)).find(Boolean) ?? null;

/** @type {(string | null)[]} */
const errors = edits.map(() => null);
for (const file of new Set(edits.map(([path]) => path))) {
  const original = readFileSync(file, "utf8");
  if (firstError(file, original)) continue;
  edits.forEach(([path, text], index) => path === file && (errors[index] = firstError(file, text)));
  firstError(file, original);
}
send("checked", { errors });
