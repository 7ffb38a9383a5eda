// Runs on Node's loader thread, and gives the project's modules the address of the current load.

let root = "";
/** @type {Int32Array} */
let generation;

/** @param {{ root: string, generation: Int32Array }} data */
export function initialize(data) {
  ({ root, generation } = data);
}

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, next) {
  const resolved = await next(specifier, context);
  if (!resolved.url.startsWith(root) || resolved.url.includes("/node_modules/", root.length - 1)) return resolved;
  const url = new URL(resolved.url);
  url.searchParams.set("diffmut", String(Atomics.load(generation, 0)));
  return { ...resolved, url: url.href };
}
