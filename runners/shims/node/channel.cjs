// The socket to diffmut: one JSON object a line. It blocks, so that a process is still between runs, and so that what
// was sent has arrived when a test hangs. Its functions are taken now, since tests fake them.
"use strict";

const { ChildProcess } = require("node:child_process");
const { readSync, writeSync } = require("node:fs");

const DESCRIPTOR = 9;
const { parse, stringify } = JSON;
const chunk = Buffer.alloc(1 << 16);

/** @param {string} event @param {object} [fields] */
function send(event, fields) {
  const line = Buffer.from(`${stringify({ event, ...fields })}\n`);
  for (let sent = 0; sent < line.length;) sent += writeSync(DESCRIPTOR, line, sent);
}

/** diffmut sends a line only when one is awaited. Gives `null` once it has no more to say. @returns {any} */
function receive() {
  const parts = [];
  for (;;) {
    const length = readSync(DESCRIPTOR, chunk);
    if (length === 0) return null;
    parts.push(Buffer.from(chunk.subarray(0, length)));
    if (chunk[length - 1] === 10) return parse(Buffer.concat(parts).toString());
  }
}

/**
 * Hands the socket to the children that a test runner starts as its workers.
 * @param {(words: string[]) => boolean} isWorker which may add to the child's words
 * @param {(child: ChildProcess) => void} [started]
 */
function lend(isWorker, started) {
  const prototype = /** @type {any} */ (ChildProcess.prototype);
  const spawn = prototype.spawn;
  /** @param {{ args: string[], stdio?: string | unknown[] }} options */
  prototype.spawn = function (options) {
    if (!isWorker(options.args)) return spawn.call(this, options);
    const stdio = Array.isArray(options.stdio) ? [...options.stdio] : Array(3).fill(options.stdio ?? "pipe");
    while (stdio.length < DESCRIPTOR) stdio.push("ignore");
    started?.(this);
    return spawn.call(this, { ...options, stdio: [...stdio, DESCRIPTOR] });
  };
}

/** Keeps the children of tests, which inherit Node's flags, from loading an adapter. @param {string} adapter */
function hideAdapter(adapter) {
  const at = process.execArgv.indexOf(adapter);
  if (at > 0) process.execArgv.splice(at - 1, 2);
}

module.exports = { send, receive, lend, hideAdapter };
