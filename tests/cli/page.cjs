// Opens saved reports in Chromium, and prints what it saw as JSON. Usage: page.cjs use|load FOLDER
"use strict";

const { execFileSync } = require("node:child_process");
const { readFileSync } = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const [scenario, folder] = process.argv.slice(2);
const address = pathToFileURL(path.resolve(folder, "diffmut.html")).href;

async function use(browser) {
  const page = await browser.newPage();
  const seen = { trouble: [], visited: [] };
  page.on("pageerror", (error) => seen.trouble.push(error.message));
  page.on("dialog", (dialog) => seen.trouble.push(dialog.type()) && dialog.dismiss());
  page.on("console", (message) => seen.trouble.push(message.text()));
  page.on("request", (request) => request.url() === address || seen.trouble.push(request.url()));
  await page.goto(address);
  const focused = page.locator("details:has(> summary:focus)");
  for (const key of ["n", "n", "p"]) {
    await page.keyboard.press(key);
    seen.visited.push(await focused.getAttribute("id"));
    const { y } = await focused.boundingBox();
    if (y < 40 || y > page.viewportSize().height - 40) seen.trouble.push(`a gap is out of sight, at ${y}`);
  }
  await page.keyboard.press("Enter");
  seen.gapFolds = !(await focused.locator("dl").isVisible());
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Enter");
  seen.lineUnfolds = await focused.locator(".mutants").isVisible();
  seen.text = await page.locator("#change").textContent();

  await page.evaluate(readFileSync(require.resolve("axe-core"), "utf8"));
  await page.evaluate("document.querySelectorAll('details').forEach((folded) => { folded.open = true; })");
  const backgrounds = new Set();
  for (let turn = 0; turn < 2; turn += 1) {
    backgrounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"));
    const { violations } = await page.evaluate("axe.run({ preload: false })");
    seen.trouble.push(...violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`));
    await page.locator("#theme").press("Enter");
  }
  seen.themes = backgrounds.size;
  return { ...seen, viewer: await inStrykersViewer(browser) };
}

async function inStrykersViewer(browser) {
  const page = await browser.newPage();
  await page.setContent("<mutation-test-report-app></mutation-test-report-app>");
  await page.addScriptTag({ path: require.resolve("mutation-testing-elements/mutation-test-elements.js") });
  const report = JSON.parse(readFileSync(path.join(folder, "diffmut-stryker.json"), "utf8"));
  await page.locator("mutation-test-report-app").evaluate((app, value) => Object.assign(app, { report: value }) && 0, report);
  return page.locator("table").innerText();
}

async function load(browser) {
  const page = await browser.newPage();
  const timed = async (action) => {
    const start = performance.now();
    await action();
    await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
    return Math.round(performance.now() - start);
  };
  const loadMs = await timed(() => page.goto(address));
  const lastGapMs = await timed(() => page.keyboard.press("p"));
  const bytes = readFileSync(path.join(folder, "diffmut.html")).length;
  return { bytes, loadMs, lastGapMs, mutants: await page.locator(".mutants > li").count() };
}

async function main() {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  try {
    console.log(JSON.stringify(await { use, load }[scenario](browser)));
  } finally {
    await browser.close();
  }
}

main();
