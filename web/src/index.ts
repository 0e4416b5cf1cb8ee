// The entry point `motzkin`.

export * from "./ast.js";
export * from "./schedules.js";
export * from "./sets.js";
export * from "./sources.js";
