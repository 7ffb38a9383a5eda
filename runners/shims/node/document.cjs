// Puts a simulated browser's page back as it was before a test file loaded. Does nothing where there is no page.
"use strict";

const page = /** @type {any} */ (globalThis);

/** @type {{ href: string, listeners: [any, unknown[]][] } | null} */
let before = null;

function remember() {
  if (!page.document?.documentElement) return;
  if (!before) {
    for (const target of [page, page.document]) {
      const listen = target.addEventListener;
      target.addEventListener = (/** @type {unknown[]} */ ...values) => {
        before?.listeners.push([target, values]);
        return listen.apply(target, values);
      };
    }
  }
  before = { href: page.location.href, listeners: [] };
}

function restore() {
  if (!before) return;
  const { document, history, localStorage, sessionStorage } = page;
  before.listeners.forEach(([target, values]) => target.removeEventListener(...values));
  for (const element of [document.documentElement, document.head, document.body].filter(Boolean)) {
    element.getAttributeNames().forEach((/** @type {string} */ name) => element.removeAttribute(name));
    if (element !== document.documentElement) element.replaceChildren();
  }
  for (const cookie of document.cookie.split("; ").filter(Boolean)) document.cookie = `${cookie}; max-age=0; path=/`;
  [localStorage, sessionStorage].forEach((storage) => storage?.clear?.());
  history.replaceState(null, "", before.href);
}

module.exports = { remember, restore };
