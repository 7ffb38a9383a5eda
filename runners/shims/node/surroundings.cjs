// Puts a process back as it was before a test file loaded: globals, variables, listeners and timers.
// Installed packages stay loaded, so what they set up while loading is kept.
"use strict";

const Module = require("node:module");
const { clearTimeout: clear, setImmediate: immediately, setTimeout: later } = require("node:timers");

/** @typedef {Map<PropertyKey, PropertyDescriptor>} Properties */

const BUILT_IN = [Object, Array, String, Number, Function, Promise, Error, RegExp, Date, Map, Set, Symbol, BigInt];
const OPEN = ["TCPServerWrap", "TCPSocketWrap", "UDPWrap", "ProcessWrap", "MessagePort", "FSEventWrap", "StatWatcher"];
const LARGEST_HEAP = 1 << 30;
const BRIEFLY_MS = 150;
const { defineProperty, deleteProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const host = process;

const holders = [
  ...[globalThis, Math, JSON, Reflect, Intl, console, process, process.stdout, process.stderr],
  ...BUILT_IN.flatMap((type) => [type, type.prototype]),
  ...["fs", "fs/promises", "os", "child_process", "http", "https", "crypto"].map((name) => require(`node:${name}`)),
  /** @type {any} */ (Module)._extensions,
];

/** @param {object} holder @returns {Properties} */
function propertiesOf(holder) {
  // What starts with an underscore in a stream or in `process` is Node's own state.
  const isState = holder === host || holder === host.stdout || holder === host.stderr;
  const isWatched = (/** @type {PropertyKey} */ key) =>
    typeof key === "string"
      ? !(isState && key.startsWith("_"))
      : !isState && !/^Symbol\((undici|nodejs)\./.test(String(key));
  const keys = ownKeys(holder).filter(isWatched);
  const pairs = keys.map((key) => /** @type {const} */ ([key, getOwnPropertyDescriptor(holder, key) ?? {}]));
  return new Map(isState ? pairs.filter(([, { value }]) => typeof value !== "number") : pairs);
}

/** @param {PropertyDescriptor | undefined} one @param {PropertyDescriptor | undefined} other */
const isSame = (one, other) => !!one === !!other && Object.is(one?.value, other?.value) && one?.get === other?.get;

const emitter = /** @type {NodeJS.EventEmitter} */ (host);
const listeners = () => new Map(emitter.eventNames().map((name) => [name, emitter.rawListeners(name)]));
const openResources = () => host.getActiveResourcesInfo().filter((kind) => OPEN.includes(kind)).length;

function survey() {
  return { properties: holders.map(propertiesOf), variables: { ...host.env }, listeners: listeners() };
}

/** @type {(ReturnType<typeof survey> & { folder: string, open: number }) | null} */
let before = null;
/** @type {Set<any>} */
const timers = new Set();

for (const name of /** @type {const} */ (["setTimeout", "setInterval"])) {
  /** @type {any} */ (globalThis)[name] = new Proxy(globalThis[name], {
    apply(start, receiver, values) {
      const timer = Reflect.apply(start, receiver, values);
      if (timers.size > 10_000) timers.forEach((old) => old._destroyed && timers.delete(old));
      if (!loading) timers.add(timer);
      return timer;
    },
  });
}

function remember() {
  before = { ...survey(), folder: host.cwd(), open: openResources() };
}

let loading = 0;

/** Call this before an installed package first loads, and its result afterwards. */
function keeping() {
  const [kept, start] = [before, loading++ === 0 && before && survey()];
  return () => {
    loading--;
    if (!kept || !start) return;
    const end = survey();
    end.properties.forEach((now, index) => {
      for (const [key, property] of now) {
        if (!isSame(property, start.properties[index].get(key))) kept.properties[index].set(key, property);
      }
    });
    for (const [name, value] of Object.entries(end.variables)) {
      if (value !== start.variables[name]) kept.variables[name] = value;
    }
    for (const [name, now] of end.listeners) {
      const added = now.filter((listener) => !start.listeners.get(name)?.includes(listener));
      kept.listeners.set(name, [...(kept.listeners.get(name) ?? []), ...added]);
    }
  };
}

const prototype = /** @type {any} */ (Module.prototype);
const load = prototype.load;
/** @param {string} file */
prototype.load = function (file) {
  const kept = file.includes("/node_modules/") ? keeping() : null;
  try {
    return load.call(this, file);
  } finally {
    kept?.();
  }
};

/**
 * Lets what the tests left behind run out, as a runner that does not force its exit would.
 * @param {"no" | "briefly" | "fully"} drain
 * @returns {Promise<boolean>} whether it was seen to end
 */
async function settle(drain) {
  await new Promise((resolve) => immediately(resolve));
  if (drain === "no") return false;
  return new Promise((resolve) => {
    const timer = drain === "briefly" ? later(resolve, BRIEFLY_MS, false).unref() : undefined;
    host.once("beforeExit", () => {
      clear(timer);
      // The loop turns again only if something is scheduled now.
      immediately(resolve, true);
    });
  });
}

/** Gives what could not be put back, if anything. */
function restore() {
  if (!before) return null;
  timers.forEach((timer) => clear(timer));
  timers.clear();
  let stuck = null;
  for (const [index, old] of before.properties.entries()) {
    const [holder, now] = [holders[index], propertiesOf(holders[index])];
    for (const key of now.keys()) {
      if (!old.has(key) && !deleteProperty(holder, key)) stuck = key;
    }
    for (const [key, property] of old) {
      if (!isSame(property, now.get(key)) && !defineProperty(holder, key, property)) stuck = key;
    }
  }
  for (const name of new Set([...Object.keys(host.env), ...Object.keys(before.variables)])) {
    if (!(name in before.variables)) delete host.env[name];
    else if (host.env[name] !== before.variables[name]) host.env[name] = before.variables[name];
  }
  for (const [name, now] of listeners()) {
    const added = now.filter((listener) => !before?.listeners.get(name)?.includes(listener));
    added.forEach((listener) => emitter.off(name, /** @type {any} */ (listener)));
  }
  if (host.cwd() !== before.folder) host.chdir(before.folder);
  host.exitCode = undefined;
  Module.syncBuiltinESMExports();
  if (stuck) return `the global ${String(stuck)} cannot be put back`;
  if (openResources() > before.open) return "a server, socket or child process is still open";
  return host.memoryUsage.rss() > LARGEST_HEAP ? "its memory has grown" : null;
}

/** Whether something may still wake a test that Node does not count as keeping the process alive. */
const hasHiddenWork = () =>
  [...timers].some((timer) => !timer._destroyed && !timer.hasRef()) || openResources() > (before?.open ?? 0);

function fireLastTimer() {
  const timer = [...timers].findLast((one) => !one._destroyed);
  const due = timer?._onTimeout;
  clear(timer);
  due?.(...(timer._timerArgs ?? []));
  return Boolean(due);
}

module.exports = { fireLastTimer, hasHiddenWork, remember, keeping, settle, restore };
