// Starts a headless Chromium that is installed already.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"];

/** The browser that `CHROMIUM` names, or else one on the PATH, or else Google Chrome. */
export function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = NAMES.flatMap((name) => folders.map((it) => join(it, name))).find(existsSync);
  const executablePath = process.env.CHROMIUM || found;
  return chromium.launch({
    args: QUIET,
    ...(executablePath ? { executablePath } : { channel: "chrome" }),
  });
}
