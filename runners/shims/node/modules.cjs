// Loads the project's own modules anew, under Node's own loaders.
"use strict";

const { existsSync, readFileSync } = require("node:fs");
const Module = require("node:module");
const { dirname, extname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { isModuleNamespaceObject } = require("node:util").types;

/** An ES module cannot be unloaded, so each load imports it under a new address. */
const generation = new Int32Array(new SharedArrayBuffer(4));

/** @param {string} root @param {string} file */
const isOwn = (root, file) => file.startsWith(`${root}/`) && !file.includes("/node_modules/", root.length);

/**
 * Drops the project's CommonJS modules. Gives a complaint if `require` has loaded an ES module, which stays for good.
 * @param {string} root @param {string[]} [imported] files that are not going to be required again
 */
function forgetRequired(root, imported = []) {
  const own = Object.keys(require.cache).filter((file) => isOwn(root, file) && !file.endsWith(".node"));
  const stuck = own.find((file) => !imported.includes(file) && isModuleNamespaceObject(require.cache[file]?.exports));
  own.forEach((file) => delete require.cache[file]);
  require.cache[__filename]?.children.splice(0);
  return stuck ? `${stuck} cannot be loaded again` : null;
}

/** Makes every later import of the project's modules evaluate them again. @param {string} root */
function forgetImported(root) {
  if (generation[0]++ > 0) return;
  const data = { root: `${pathToFileURL(root)}/`, generation };
  const file = join(__dirname, "modules-hooks.mjs");
  // From Node 26, a loader thread brings a warning that tests can see.
  if (parseInt(process.versions.node) < 26) return Module.register(pathToFileURL(file), { data });
  const hooks = require(file);
  hooks.initialize(data);
  Module.registerHooks({ resolve: hooks.resolveInThread });
}

/** @type {Map<string, boolean>} */
const moduleFolders = new Map();

/** @param {string} folder @returns {boolean} */
function holdsModules(folder) {
  if (!moduleFolders.has(folder)) {
    const manifest = join(folder, "package.json");
    const found = existsSync(manifest)
      ? /"type"\s*:\s*"module"/.test(readFileSync(manifest, "utf8"))
      : folder !== dirname(folder) && holdsModules(dirname(folder));
    moduleFolders.set(folder, found);
  }
  return moduleFolders.get(folder) ?? false;
}

/** @param {string} file @returns {Promise<any>} */
async function load(file) {
  const kind = extname(file)[1];
  if (kind !== "m" && (kind === "c" || !holdsModules(dirname(file)))) {
    try {
      return require(file);
    } catch (error) {
      const { code } = /** @type {NodeJS.ErrnoException} */ (error) ?? {};
      const isModule = code === "ERR_REQUIRE_ESM" || code === "ERR_REQUIRE_ASYNC_MODULE";
      if (!isModule && !(error instanceof SyntaxError)) throw error;
    }
  }
  return import(String(pathToFileURL(file)));
}

module.exports = { forgetImported, forgetRequired, isOwn, load };
