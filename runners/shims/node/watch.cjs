// Notices whether tests touch anything that another copy's tests could touch too: a fixed port, a server that is not
// their own, a file outside their copy, or a child process, which could do any of these.
"use strict";

const { ChildProcess } = require("node:child_process");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const net = require("node:net");
const { resolve } = require("node:path");

const WRITERS = ["writeFile", "appendFile", "mkdir", "rm", "rmdir", "unlink", "truncate", "mkdtemp", "open"];
const MOVERS = ["rename", "copyFile", "cp", "symlink", "link"];

const own = [resolve(__dirname, "../../.."), String(process.env.TMPDIR), "/dev/"];
/** @type {Set<net.Server>} */
const servers = new Set();
let shared = false;

/** @param {any} holder @param {string} name @param {(this: any, ...values: any[]) => unknown} shares */
function observe(holder, name, shares) {
  holder[name] = new Proxy(holder[name], {
    apply(original, receiver, values) {
      shared ||= Boolean(shares.apply(receiver, values));
      return Reflect.apply(original, receiver, values);
    },
  });
}

/** @param {unknown} path */
function isForeign(path) {
  if (typeof path !== "string" && !(path instanceof URL) && !Buffer.isBuffer(path)) return false;
  const absolute = path instanceof URL ? decodeURIComponent(path.pathname) : resolve(String(path));
  return !own.some((folder) => absolute.startsWith(folder));
}

/** The port or the path in the arguments of `listen` or `connect`. @param {any} first */
function addressIn(first) {
  const options = Array.isArray(first) ? first[0] : first;
  const address = typeof options === "object" ? (options?.path ?? options?.port) : options;
  return typeof address === "string" && Number.isNaN(Number(address)) ? address : Number(address) || 0;
}

/** @param {string} name */
function writes(name) {
  if (MOVERS.includes(name)) return (/** @type {unknown} */ _, /** @type {unknown} */ target) => isForeign(target);
  if (name !== "open") return isForeign;
  return (/** @type {unknown} */ path, /** @type {unknown} */ flags) =>
    (typeof flags === "number" ? flags & 3 : typeof flags === "string" && /[wa+]/.test(flags)) && isForeign(path);
}

for (const name of [...WRITERS, ...MOVERS]) {
  observe(fs, name, writes(name));
  observe(fs, `${name}Sync`, writes(name));
  observe(fs.promises, name, writes(name));
}
observe(net.Server.prototype, "listen", function (first) {
  servers.add(this);
  const address = addressIn(first);
  return typeof address === "string" ? isForeign(address) : address !== 0;
});
observe(net.Socket.prototype, "connect", (first) => {
  const address = addressIn(first);
  const isOwn = (/** @type {net.Server} */ server) => /** @type {any} */ (server.address())?.port === address;
  return typeof address === "string" ? isForeign(address) : ![...servers].some(isOwn);
});
observe(ChildProcess.prototype, "spawn", () => true);
for (const name of ["spawnSync", "execSync", "execFileSync"]) observe(require("node:child_process"), name, () => true);
syncBuiltinESMExports();

module.exports = {
  start() {
    shared = false;
    servers.clear();
  },
  shared: () => shared,
};
