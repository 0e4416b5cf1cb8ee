// The package, and what only the playground's larger module can do.

export * from "../src/index.js";
export * from "./compile.js";
export * from "./inspect.js";
