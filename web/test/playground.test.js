// The playground and the package, in a real browser.

import assert from "node:assert/strict";
import { after, afterEach, beforeEach, test } from "node:test";
import { launch } from "../scripts/browser.js";
import { serve } from "../scripts/serve.js";

const browser = await launch();
const { server, url } = await serve(new URL("..", import.meta.url), 0);
after(() => Promise.all([browser.close(), server.close()]));

let page;
/** Errors of the page, and requests to other hosts. */
let faults;

beforeEach(async () => {
  page = await browser.newPage({ viewport: { width: 1400, height: 800 } });
  page.setDefaultTimeout(30_000);
  faults = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (it) => it.type() === "error" && faults.push(it.text()));
  page.on("request", (it) => it.url().startsWith(url) || faults.push(it.url()));
});

afterEach(async () => {
  await page.close();
  assert.deepEqual(faults, []);
});

const settled = () => page.locator("#results[aria-busy=false]").waitFor();
const text = (selector) => page.locator(selector).innerText();

async function open(state = {}) {
  await page.goto(`${url}site/#${new URLSearchParams(state)}`);
  await settled();
}

async function type(source) {
  await page.locator("#editor .cm-content").press("ControlOrMeta+a");
  await page.keyboard.insertText(source);
}

async function race() {
  await page.click("#run");
  await page.locator("#run", { hasText: "Run" }).waitFor();
  return text("#timing");
}

/** The SVG of each picture, once the browser has decoded it. */
function pictures() {
  const read = (image) => image.decode().then(() => decodeURIComponent(image.src));
  const all = page.locator("#stage img").all();
  return all.then((images) => Promise.all(images.map((it) => it.evaluate(read))));
}

test("both entry points load in a page, with no bundler", async () => {
  await open();
  const count = async (entry) => String(new (await import(entry)).IntSet("{ [0:9, 1:3] }").count());
  for (const entry of ["index", "sets"]) {
    assert.equal(await page.evaluate(count, `${url}dist/${entry}.js`), "30");
  }
});

test("every example shows its stages", async () => {
  await open();
  const names = await page.locator("#examples optgroup option").allInnerTexts();
  assert.ok(names.length >= 8);
  for (const name of names) {
    await page.selectOption("#examples", name);
    await settled();
    assert.ok(await page.locator("#problem").isHidden(), name);
    if (name === "Nests left alone") continue;
    await page.getByRole("tab", { name: "Picture" }).click();
    assert.match((await pictures()).at(-1), name === "Points of a set" ? /"dot"/ : /"tile"/, name);
    await page.getByRole("tab", { name: "Schedule" }).click();
    assert.match(await text("#stage"), /schedule:/, name);
    await page.getByRole("tab", { name: "Loops" }).click();
    assert.match(await text("#stage"), /for \(int c0/, name);
  }
});

test("Run times both versions and finds that they agree", async () => {
  await open();
  for (const name of ["Edit distance", "Matrix product", "Heat equation", "Gram matrix"]) {
    await page.selectOption("#examples", name);
    await settled();
    await page.fill("#size", name === "Matrix product" ? "" : "150");
    assert.match(
      await race(),
      /×\s+Original\s+[\d.]+ ms\s+Optimised\s+[\d.]+ ms\s+Same bits/,
      name,
    );
  }
});

test("Run notices results that differ", async () => {
  const source =
    "float f(int n, float *a) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }";
  await open({ source, reassociate: "" });
  await page.fill("#size", "100000");
  assert.match(await race(), /differ at the returned value/);
});

test("a run that never ends can be stopped, and one that cannot start says why", async () => {
  await open({ source: "void f(int n, int *a) { while (n > 0) a[0]++; }" });
  await page.click("#run");
  await page.waitForEvent("worker", (worker) => worker.url().endsWith("racer.js"));
  await page.locator("#run", { hasText: "Stop" }).click();
  await page.getByText("Stopped.").waitFor();
  await page.selectOption("#examples", "Nests left alone");
  await settled();
  assert.match(await text("#verdict"), /Left alone.*report\(a\[i\]\)/s);
  assert.match(await race(), /Line 6: cannot write logged/);
});

test("Run waits for the nests of a new source, and says what it passed", async () => {
  await open({ source: "void old(int n, int *a) { while (n--) a[n] = 0; }" });
  await page.fill("#size", "300");
  const loop = "for (int i = 0; i < n; i++)";
  const outcome = async (source) => {
    await type(source);
    await page.keyboard.press("ControlOrMeta+Enter");
    await settled();
    await page.locator("#run", { hasText: "Run" }).waitFor();
    return text("#timing");
  };
  assert.match(
    await outcome(`void f(long n, signed char c, int *a) { ${loop} a[i] = c; }`),
    /Same bits.* f as WebAssembly, with n = 300, c = 127\.$/,
  );
  assert.equal(
    await outcome(`#include <math.h>\nvoid g(int n, double *a) { ${loop} a[i] = erf(a[i]); }`),
    "It calls erf, which JavaScript's Math lacks.",
  );
  assert.match(
    await outcome(`void h(int n, int *a) { ${loop} a[i] /= n - 300; }`),
    /^It stopped on the invented arguments.*zero/,
  );
});

test("Undo and Back both bring back a text that an example replaced", async () => {
  const source = () => text("#editor .cm-content");
  await open({ source: "int first;" });
  await type("int mine;");
  await page.selectOption("#examples", "Points of a set");
  await settled();
  await page.goBack();
  await page.locator("#editor", { hasText: "int mine;" }).waitFor();
  assert.equal(await page.inputValue("#language"), "c");
  await page.selectOption("#language", "sets");
  await page.selectOption("#examples", "Points of a set");
  await page.locator("#editor .cm-content").press("ControlOrMeta+z");
  assert.deepEqual([await source(), await page.inputValue("#examples")], ["int mine;", ""]);
});

test("a link to a faulty source marks the fault, if that is in the source", async () => {
  await open({ source: "\ufeffint x = );\r\n" });
  assert.deepEqual([await text(".cm-lintRange-error"), await text("#nests")], [")", ""]);
  await type("#define size_t (\n#include <stddef.h>\nint x;");
  await settled();
  assert.equal(await text("#problem"), "In <built in>/stddef.h: ( is never closed.");
  assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
});

test("an error is marked at its place, and goes when it is mended", async () => {
  await open();
  // It does not matter if the browser refuses to change the address.
  await page.evaluate(() => {
    history.replaceState = () => {
      throw new DOMException("too often", "SecurityError");
    };
  });
  await type("void f(int n) {\n  /* 😀 */ for (;;) { n = (1; }\n}");
  await settled();
  assert.match(await text("#problem"), /^2:\d+ /);
  assert.match(await text(".cm-lintRange-error"), /^[(};]$/);
  await type("int answer;");
  await settled();
  assert.ok(await page.locator("#problem").isHidden());
  assert.match(await text("#nests"), /no loops/);
});

test("a link holds the source, which is only ever text", async () => {
  const markup = "<img src=x onerror=alert(1)><b id=bold>é&amp;#+%";
  const source = `void f(int n) {\n  for (int i = 0; i < n; i++) g("${markup}");\n}`;
  await open();
  await type(source);
  await page.selectOption("#machine", "neon");
  await page.click("#share");
  const link = page.url();
  await page.goto("about:blank");
  await page.goto(link);
  await settled();
  assert.equal(await text("#editor .cm-content"), source);
  assert.equal(await page.inputValue("#machine"), "neon");
  assert.ok((await text("#verdict")).includes(markup) && (await text("#stage")).includes(markup));
  assert.equal(await page.locator("#bold, img[src=x]").count(), 0);
});

test("typing goes on while a hard problem is analysed, and supersedes it", async () => {
  await open({ language: "sets", source: "{ [0] }" });
  const clauses = Array.from({ length: 16 }, (_, k) => `(${k + 2}i + j) mod ${2 * k + 3} != 1`);
  await type(`{ [i, j] -> [i + 1, j] : 0 <= i, j < 99 and ${clauses.join(" and ")} }`);
  await page.waitForTimeout(500);
  assert.equal(await page.getAttribute("#results", "aria-busy"), "true");
  // A reload at this point loses nothing.
  await page.waitForURL(/mod\+33/);
  assert.equal(await page.getAttribute("#results", "aria-busy"), "true");
  await type("{ [i] : 0 <= i < 3 }");
  await settled();
  assert.equal((await pictures())[0].match(/"dot"/g).length, 3);
});

test("the loops shown can be chosen, and a phone needs no sideways scrolling", async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  await open();
  await page.selectOption("#examples", "Matrix product");
  await page.getByRole("button", { name: "j × k" }).click();
  await settled();
  assert.match((await pictures())[0], /A dot stands for all i\./);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

  // In a low window, a long verdict leaves room for the stages.
  await page.setViewportSize({ width: 950, height: 420 });
  await page.click("#verdict summary");
  assert.ok((await page.locator("#stage").boundingBox()).height > 80);
});
