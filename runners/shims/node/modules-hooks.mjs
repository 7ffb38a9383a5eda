// Gives the project's ES modules the address of the current load.

let root = "";
/** @type {Int32Array} */
let generation;

/** @param {{ root: string, generation: Int32Array }} data */
export function initialize(data) {
  ({ root, generation } = data);
}

/** @param {import("node:module").ResolveFnOutput} resolved */
function current(resolved) {
  if (!resolved.url.startsWith(root) || resolved.url.includes("/node_modules/", root.length - 1)) return resolved;
  const url = new URL(resolved.url);
  url.searchParams.set("diffmut", String(Atomics.load(generation, 0)));
  return { ...resolved, url: url.href };
}

/** For Node's loader thread. @type {import("node:module").ResolveHook} */
export const resolve = async (specifier, context, next) => current(await next(specifier, context));

/** This one hears of `require` too. @type {import("node:module").ResolveHookSync} */
export function resolveInThread(specifier, context, next) {
  const resolved = next(specifier, context);
  return [...context.conditions].includes("import") ? current(resolved) : resolved;
}
