// Builds the package into dist/, the playground into site/, and the no_std example into build/.
// MOTZKIN_PROFILE=quick builds sooner, for development; the modules are then large and slow.

import { createHash } from "node:crypto";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { execute, TARGET, wasmEnvironment } from "./toolchain.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const isQuick = process.env.MOTZKIN_PROFILE === "quick";

/** Inlining a function that has one caller makes the gzipped module larger. */
const WASM_OPT = [
  ...["-O2", "--one-caller-inline-max-function-size", "0", "--low-memory-unused"],
  ...["--enable-simd", "--enable-bulk-memory", "--enable-reference-types", "--enable-multivalue"],
  ...["--enable-sign-ext", "--enable-nontrapping-float-to-int"],
];

await installTools();
const esbuild = await import("esbuild");
const env = wasmEnvironment();

for (const folder of ["dist", "site"]) rmSync(folder, { recursive: true, force: true });
for (const folder of ["build", "dist", "site"]) mkdirSync(folder, { recursive: true });
const [large, small, bare] = await Promise.all([
  compile(isQuick ? "quick" : "release", ["motzkin-web", "motzkin-playground"]),
  compile(isQuick ? "quick" : "small", ["motzkin-sets"]),
  compile("bare", ["motzkin-bare"]),
  execute("cargo", ["build", "-p", "motzkin-bindgen", "--target-dir", "target/host"]),
]);
cpSync(join(bare, "motzkin_bare.wasm"), "build/bare.wasm");
await Promise.all([
  buildEntry("index", join(large, "motzkin_web.wasm")),
  buildEntry("sets", join(small, "motzkin_sets.wasm")),
  buildSite(join(large, "motzkin_playground.wasm")),
]);
await execute(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "tsconfig.package.json"]);
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) cpSync(join("..", licence), licence);

async function installTools() {
  const installed = statSync("node_modules/.package-lock.json", { throwIfNoEntry: false });
  if (installed && installed.mtimeMs >= statSync("package-lock.json").mtimeMs) return;
  const options = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--no-dry-run"];
  await execute("npm", ["ci", ...options], { shell: process.platform === "win32" });
}

/**
 * Builds crates, and returns the folder of their modules.
 * @param {string} profile
 * @param {string[]} crates
 */
async function compile(profile, crates) {
  const command = ["build", ...crates.flatMap((name) => ["-p", name])];
  command.push("--target", TARGET, "--target-dir", "target", "--profile", profile);
  if (profile === "release") {
    command.push("--config", ".cargo/compact.toml");
    await execute("cargo", command, { env: { ...env, RUSTC_BOOTSTRAP: "1" } });
  } else await execute("cargo", command, { env });
  return join("target", TARGET, profile);
}

/**
 * Puts bindings in `build/NAME`, with the finished `module.wasm`, unless they are up to date.
 * @param {string} name
 * @param {string} compiled
 * @param {{ shrink: boolean }} options
 */
async function bind(name, compiled, { shrink }) {
  const [folder, tool] = [`build/${name}`, "target/host/debug/motzkin-bindgen"];
  const [bound, finished] = [`${folder}/bindings_bg.wasm`, `${folder}/module.wasm`];
  const recipe = [
    compiled,
    "scripts/build.js",
    ...readdirSync("bindgen/src").map((it) => `bindgen/src/${it}`),
  ];
  const digest = recipe.reduce(
    (hash, file) => hash.update(readFileSync(file)),
    createHash("sha256"),
  );
  const stamp = `${folder}/${digest.digest("hex")}`;
  if (existsSync(stamp)) return finished;
  rmSync(folder, { recursive: true, force: true });
  await execute(tool, ["bind", compiled, folder]);
  if (shrink) {
    await execute(process.execPath, [
      "node_modules/binaryen/bin/wasm-opt",
      ...WASM_OPT,
      bound,
      "-o",
      bound,
    ]);
    await execute(tool, ["order", bound, finished]);
  } else cpSync(bound, finished);
  writeFileSync(stamp, "");
  return finished;
}

/**
 * Bundles `entryPoints` for the module `NAME.wasm`, which will stand beside them.
 * @param {string} name
 * @param {string[]} entryPoints
 * @param {import("esbuild").BuildOptions} options
 */
function bundle(name, entryPoints, options) {
  return esbuild.build({
    entryPoints,
    bundle: true,
    format: "esm",
    target: "es2022",
    alias: { "#bindings": `./build/${name}/bindings.js` },
    // In this very form, a user's bundler sees that the file is needed.
    banner: { js: `const MODULE_URL = new URL("./${name}.wasm", import.meta.url);` },
    ...options,
  });
}

/**
 * @param {string} name
 * @param {string} compiled
 */
async function buildEntry(name, compiled) {
  cpSync(await bind(name, compiled, { shrink: !isQuick }), `dist/${name}.wasm`);
  // Messages and `console.log` show the names of classes.
  await bundle(name, [`src/${name}.ts`], { outdir: "dist", keepNames: true });
  const sizes = ["wasm", "js"].map((type) => gzipSync(readFileSync(`dist/${name}.${type}`)).length);
  console.error(`dist/${name}.wasm: ${sizes[0]} bytes gzipped, and ${sizes[1]} of JavaScript`);
}

/** @param {string} compiled */
async function buildSite(compiled) {
  cpSync(await bind("playground", compiled, { shrink: false }), "site/playground.wasm");
  const files = [
    "motzkin.ts",
    "main.ts",
    "analyst.ts",
    "racer.ts",
    "index.html",
    "style.css",
    "icon.svg",
  ];
  /** @type {Record<string, import("esbuild").Loader>} */
  const loader = { ".html": "copy", ".svg": "copy", ".c": "text", ".isl": "text" };
  const entryPoints = files.map((file) => `playground/${file}`);
  await bundle("playground", entryPoints, { outdir: "site", minify: true, loader });
}
