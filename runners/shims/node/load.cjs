// Imports entry points, and calls no command or route.
// Arguments: the copy's root, a JSON list of what to load, and the file that gets one line of JSON for each.
"use strict";

const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const [root, asked, answered] = process.argv.splice(2);
const FRAMEWORKS = /node_modules\/(express|router|path-to-regexp|fastify|find-my-way|avvio|hono)\//;
/** What a browser, a bundler or another kind of module would have defined. */
const PROVIDED = /^(window|document|self|navigator|location|require|module|exports|Bun|Deno|React|[A-Z_]\w*) is not/;

/**
 * An import may reach for a real database, which no copy stands in for.
 * @returns {never}
 */
function refuse() {
  throw new Error("diffmut allows no network while it loads an entry point");
}

/**
 * Whether the same would happen on any machine.
 * @param {Error} error
 * @returns {boolean}
 */
function isCertain(error) {
  const raiser =
    String(error.stack)
      .split("\n")
      .find((line) => /^\s+at /.test(line)) ?? "";
  if (error instanceof ReferenceError) {
    return !PROVIDED.test(error.message) && !raiser.includes("node_modules");
  }
  return (
    FRAMEWORKS.test(raiser) &&
    /handler|middleware|callback|parameter name|already declared|Unexpected/i.test(error.message)
  );
}

/**
 * @param {{file: string}} load
 * @returns {Promise<{error?: string, certain?: boolean}>}
 */
async function answer(load) {
  try {
    await import(pathToFileURL(path.join(root, load.file)).href);
    return {};
  } catch (thrown) {
    const error = thrown instanceof Error ? thrown : new Error(String(thrown));
    const message = error.message
      .replaceAll(root + path.sep, "")
      .split("\n")[0]
      .slice(0, 300);
    return { error: `${error.name}: ${message}`, certain: isCertain(error) };
  }
}

/** @returns {Promise<void>} */
async function main() {
  net.Server.prototype.listen = refuse;
  net.Socket.prototype.connect = refuse;
  for (const load of JSON.parse(fs.readFileSync(asked, "utf8"))) {
    const result = await answer(load);
    fs.appendFileSync(answered, `${JSON.stringify(result)}\n`);
    // What is half imported would spoil the next answer, so that one gets a new process.
    if (result.error) break;
  }
  process.exit(0);
}

main();
