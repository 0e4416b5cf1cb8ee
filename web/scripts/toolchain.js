// Finds or installs a Rust toolchain that can build for WebAssembly.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

export const TARGET = "wasm32-unknown-unknown";

const CONDA_PACKAGES = ["rust=1.96", "rust-src=1.96", `rust-std-${TARGET}=1.96`];

/**
 * Runs a command with its output shown, and throws if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} options
 */
export async function execute(command, args, options = {}) {
  const [status] = await once(spawn(command, args, { stdio: "inherit", ...options }), "exit");
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} failed`);
}

/** Where `cargo` has the target and its library's source: the user's Rust, or else conda-forge's. */
export function wasmEnvironment() {
  const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
  const prefix = join(cache, "motzkin-ci", "wasm");
  const conda = { ...process.env, PATH: join(prefix, "bin") + delimiter + process.env.PATH };
  /** @type {(command: string, ...args: string[]) => boolean} */
  const attempt = (command, ...args) => spawnSync(command, args, { timeout: 600_000 }).status === 0;

  if (hasTarget(process.env)) return process.env;
  if (existsSync(prefix) && hasTarget(conda)) return conda;
  console.error(`Installing Rust's ${TARGET} target`);
  const isAdded =
    attempt("rustup", "target", "add", TARGET) && attempt("rustup", "component", "add", "rust-src");
  if (isAdded && hasTarget(process.env)) return process.env;
  const create = ["create", "-q", "-y", "-p", prefix, "-c", "conda-forge", ...CONDA_PACKAGES];
  if (attempt("micromamba", ...create) && hasTarget(conda)) return conda;
  console.error(`Neither rustup nor micromamba could install Rust's ${TARGET} target.`);
  process.exit(1);
}

/** @param {NodeJS.ProcessEnv} env */
function hasTarget(env) {
  const asked = ["--print", "target-libdir", "--target", TARGET];
  const { status, stdout } = spawnSync("rustc", asked, { env, encoding: "utf8" });
  const library = stdout?.trim();
  return status === 0 && existsSync(library) && existsSync(join(library, "../../src/rust/library"));
}
