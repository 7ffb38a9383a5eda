/* exported _diffmut_ */
// Appended to each instrumented file. It is a declaration, so it is there before the file's first statement runs.
function _diffmut_() {
  var runtime = _diffmut_.runtime;
  if (runtime) return runtime;
  var host = globalThis.process;
  // A test runner's sandbox has globals of its own, but a copy of `process`.
  var find = globalThis.__diffmut__ || host.__diffmut__;
  return (_diffmut_.runtime = find ? find() : host.getBuiltinModule("module").createRequire("RUNTIME")("RUNTIME"));
}
