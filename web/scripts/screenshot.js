// Takes a picture of the built playground after a run: `screenshot.js OUT.png [WIDTH [EXAMPLE]]`.

import { launch } from "./browser.js";
import { serve } from "./serve.js";

const [path, width = "1360", example = "Edit distance"] = process.argv.slice(2);
const { server, url } = await serve(new URL("../site", import.meta.url), 0);
const browser = await launch();
const page = await browser.newPage({ viewport: { width: Number(width), height: 720 } });
await page.goto(url);
await page.selectOption("#examples", example);
await page.locator("#results[aria-busy=false]").waitFor();
if (await page.isVisible("#run")) {
  await page.click("#run");
  await page.locator("#run", { hasText: "Run" }).waitFor({ timeout: 60_000 });
}
await page.screenshot({ path, fullPage: true, animations: "disabled" });
await browser.close();
server.close();
