"use strict";

const root = document.documentElement;
const gaps = [...document.querySelectorAll(".gap")];
const theme = document.getElementById("theme");

/** @param {Element} target A file or a gap, which may lie in a closed file. */
function reveal(target) {
  for (let folded = target.closest("details"); folded; folded = folded.parentElement.closest("details")) {
    folded.open = true;
  }
  target.scrollIntoView();
  target.querySelector(":scope > summary")?.focus({ preventScroll: true });
}

/** @param {boolean} forwards From where the focus is, and round again at either end. */
function step(forwards) {
  const here = document.activeElement.closest(".gap") ?? document.activeElement;
  const side = forwards ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const inOrder = forwards ? gaps : [...gaps].reverse();
  reveal(inOrder.find((gap) => here.compareDocumentPosition(gap) & side) ?? inOrder[0]);
}

function followAddress() {
  const target = document.getElementById(location.hash.slice(1));
  if (target) reveal(target);
}

theme.hidden = false;
theme.addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.style.colorScheme = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
});

document.getElementById("keys").hidden = gaps.length === 0;
document.addEventListener("keydown", (event) => {
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
  if (isPlain && gaps.length > 0 && ["n", "p"].includes(event.key)) step(event.key === "n");
});

addEventListener("hashchange", followAddress);
followAddress();
