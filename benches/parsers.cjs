// The parsers that stand between a project's source and its tests. Each throws if it refuses a text.
"use strict";

const babel = require("@babel/parser");
const amaro = require("amaro");
const esbuild = require("esbuild");
const oxc = require("oxc-parser");

/** @param {string} name */
const isTyped = (name) => /\.[cm]?tsx?$/.test(name);
/** @param {string} name */
const hasMarkup = (name) => !/\.[cm]?ts$/.test(name);

/** @type {Record<string, (name: string, text: string) => unknown>} */
module.exports = {
  esbuild(name, text) {
    esbuild.transformSync(text, { loader: hasMarkup(name) ? (isTyped(name) ? "tsx" : "jsx") : "ts" });
  },
  Babel(name, text) {
    const plugins = ["decorators-legacy", isTyped(name) && "typescript", hasMarkup(name) && "jsx"].filter(Boolean);
    babel.parse(text, { sourceType: "unambiguous", allowReturnOutsideFunction: true, plugins });
  },
  oxc(name, text) {
    const [error] = oxc.parseSync(name, text, { showSemanticErrors: true }).errors;
    if (error) throw new Error(error.message);
  },
  // Node strips types with this package.
  "Node's type stripping": (name, text) => hasMarkup(name) || amaro.transformSync(text, { mode: "strip-only" }),
};
