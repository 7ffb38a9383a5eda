/* exported _diffmut_ */
// Appended to each instrumented file. It is a declaration, so it is there before the file's first statement runs.
/** @returns {unknown} */
function _diffmut_() {
  /** @type {any} */
  var memory = _diffmut_;
  if (memory.runtime) return memory.runtime;
  /** @type {any} */
  var realm = globalThis;
  // A test runner's sandbox has globals of its own, but a copy of `process`.
  var find = realm.__diffmut__ || realm.process.__diffmut__;
  memory.runtime = find ? find() : realm.process.getBuiltinModule("module").createRequire("RUNTIME")("RUNTIME");
  return memory.runtime;
}
