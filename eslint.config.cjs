"use strict";

const tools = require("node:module").createRequire(`${__dirname}/target/test-tools/node/`);
const globals = tools("globals");

module.exports = [
  { ignores: ["target", "corpus"] },
  tools("@eslint/js").configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { "no-unused-vars": ["error", { varsIgnorePattern: "^_" }] } },
  { files: ["gates/templates/*.js", "tests/cli/page.cjs"], languageOptions: { globals: globals.browser } },
];
