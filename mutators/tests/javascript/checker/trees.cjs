// Has TypeScript's own parser compare instrumented source, with its switches resolved, to the original or a plain edit.
"use strict";

const ts = require("typescript");

const Kind = ts.SyntaxKind;
const COMPARISONS = { lt: "<", le: "<=", gt: ">", ge: ">=" };
const LOGICAL = ["&&", "||", "??"];
/** What a handler calls an error that had no name, in a plain edit and behind a switch. */
const UNNAMED = ["unhandled", "_diffmut_error"];
const NOTHING = ["Block"];

function parse(name, text) {
  const options = { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone };
  // Only a module may await at its top level.
  const setExternalModuleIndicator = (module) => (module.externalModuleIndicator = true);
  const file = ts.createSourceFile(name, text, { ...options, setExternalModuleIndicator });
  const [first] = file.parseDiagnostics;
  const place = first && JSON.stringify(text.slice(Math.max(first.start - 60, 0), first.start + 40));
  return { file, error: first && `${ts.flattenDiagnosticMessageText(first.messageText, " ")} at ${place}` };
}

/** The method that a node calls on the runtime. */
function helper(node) {
  const method = ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression) && node.expression;
  return method && method.expression.expression?.text === "_diffmut_" ? method.name.text : undefined;
}

/** The value of a condition that only asks the runtime. */
function decided(node, active) {
  if (helper(node) === "on") return active?.[0] === Number(node.arguments[0].text) ? active[1] : 0;
  if (helper(node) === "round") return 1;
  const asked = node.operator === Kind.ExclamationToken ? node.operand : ts.isBinaryExpression(node) && node.left;
  if (!asked || !["on", "round"].includes(helper(asked))) return undefined;
  return node.right ? decided(asked, active) === Number(node.right.text) : !decided(asked, active);
}

function binary(operator, left, right) {
  const operands = (side) => (side[0] === operator && LOGICAL.includes(operator) ? side.slice(1) : [side]);
  return [operator, ...operands(left), ...operands(right)];
}

/** Statements without their braces, and without those that can never run. */
function block(shapes) {
  const flat = shapes.flatMap((shape) => (shape[0] === "Block" ? shape.slice(1) : [shape]));
  const exit = flat.findIndex(([kind]) => kind === "ReturnStatement" || kind === "ThrowStatement");
  const live = exit < 0 ? flat : flat.slice(0, exit + 1);
  return live.length === 1 ? live[0] : ["Block", ...live];
}

function jsxText(text) {
  const lines = text.split(/\r?\n/).map((line, at, all) => {
    const start = at > 0 ? line.replace(/^[ \t]+/, "") : line;
    return at + 1 < all.length ? start.replace(/[ \t]+$/, "") : start;
  });
  return lines.filter(Boolean).join(" ");
}

/** A tree without types, parentheses and calls to the runtime. `null` stands for a node that adds nothing. */
function shape(node, active) {
  const of = (inner) => shape(inner, active);
  if (ts.isParenthesizedExpression(node) || ts.isAssertionExpression(node)) return of(node.expression);
  if (ts.isNonNullExpression(node) || ts.isSatisfiesExpression(node)) return of(node.expression);
  if (["truth", "value"].includes(helper(node))) return of(node.arguments[1]);
  if (helper(node) in COMPARISONS) return binary(COMPARISONS[helper(node)], ...node.arguments.slice(1).map(of));
  switch (node.kind) {
    case Kind.ConditionalExpression:
    case Kind.IfStatement: {
      const choice = decided(node.condition ?? node.expression, active);
      if (choice === undefined) break;
      const taken = choice ? (node.whenTrue ?? node.thenStatement) : (node.whenFalse ?? node.elseStatement);
      return taken ? of(taken) : NOTHING;
    }
    case Kind.BinaryExpression: {
      const operator = ts.tokenToString(node.operatorToken.kind);
      const isFiller = operator === "," && (helper(node.left) === "enter" || ts.isVoidExpression(node.left));
      return isFiller ? of(node.right) : binary(operator, of(node.left), of(node.right));
    }
    case Kind.EmptyStatement:
      return NOTHING;
    case Kind.Block:
    case Kind.SourceFile:
    case Kind.ModuleBlock:
    case Kind.DefaultClause:
      return block(node.statements.map(of));
    case Kind.CaseClause:
      return ["Case", of(node.expression), block(node.statements.map(of))];
    case Kind.CatchClause:
      if (UNNAMED.includes(node.variableDeclaration?.name.text ?? UNNAMED[0])) return ["Catch", of(node.block)];
      return ["Catch", of(node.variableDeclaration.name), of(node.block)];
    case Kind.Identifier:
      return ["Name", UNNAMED.includes(node.text) ? UNNAMED[0] : node.text];
    case Kind.Decorator:
      return of(node.expression)[0] === "ArrowFunction" ? null : ["Decorator", of(node.expression)];
    case Kind.JsxExpression:
      return node.expression && !node.dotDotDotToken ? of(node.expression) : null;
    case Kind.JsxText:
      return jsxText(node.text) ? ["Text", jsxText(node.text)] : null;
    case Kind.SemicolonClassElement:
      return null;
  }
  const parts = [ts.isReturnStatement(node) ? "ReturnStatement" : Kind[node.kind]];
  parts.push([node.text, node.operator, node.flags & (ts.NodeFlags.OptionalChain | ts.NodeFlags.BlockScoped)].join());
  ts.forEachChild(node, (child) => {
    const part = of(child);
    if (part) parts.push(child === node.body && part[0] === "ReturnStatement" && part[2] ? part[2] : part);
  });
  return parts;
}

function difference(found, expected) {
  const [a, b] = [JSON.stringify(found), JSON.stringify(expected)];
  if (a === b) return null;
  let at = 0;
  while (a[at] === b[at]) at += 1;
  return [a, b].map((text) => text.slice(Math.max(at - 100, 0), at + 200)).join("  against  ");
}

function* treeFaults({ name, original, refusal, instrumented, mutants }) {
  const before = parse(name, original);
  if (before.error) return yield "skipped, since the compiler refuses it";
  if (refusal) return yield `we refuse it: it ${refusal}`;
  const { file, error } = parse(name, instrumented);
  if (error) return yield `instrumented: does not parse: ${error}`;
  if (/\.[cm]?tsx?$/.test(name) && file.checkJsDirective?.enabled !== false) yield "instrumented: is type-checked";
  const lines = (text) => text.trimEnd().split("\n").length;
  if (lines(original) > 1 && lines(instrumented) !== lines(original)) yield "instrumented: has moved its lines";
  const changed = difference(shape(file), shape(before.file));
  if (changed) return yield `instrumented: differs from the original: ${changed}`;
  for (const { label, edited, active } of mutants) {
    const plain = parse(name, edited);
    if (plain.error) yield `${label}: does not parse: ${plain.error}`;
    const other = !plain.error && active && difference(shape(file, active), shape(plain.file));
    if (other) yield `${label}: differs from the plain edit: ${other}`;
  }
}

module.exports = { treeFaults };
