// The worker that holds Motzkin.

import type { AnalystCalls } from "./messages.js";
import { compile, inspect, inspectNotation, optimize } from "./motzkin.js";
import { serve } from "./thread.js";
import { workloads } from "./workloads.js";

serve<AnalystCalls>({
  analyse({ language, source }, options, view) {
    if (language === "sets") return { findings: [{ stages: inspectNotation(source, view) }] };
    const { code, nests } = optimize(source, options);
    const inspected = inspect(source, options, view);
    const findings = nests.map((nest) => {
      const { line, column } = nest.place;
      return { nest, stages: inspected.find((it) => it.line === line && it.column === column) };
    });
    return { code, findings };
  },

  prepare(source, options, name, size) {
    const settings = { ...options, machine: "sse2" as const, functions: [name] };
    const original = compile(source, { ...settings, optimize: false });
    const [signature] = original.signatures;
    if (!signature) throw new Error(`there is no function ${name}`);
    const arrays = inspect(source, options, { size: 1 }).flatMap((nest) =>
      nest.function === name ? nest.arrays : [],
    );
    return {
      original: original.wasm,
      optimized: compile(source, settings).wasm,
      signature,
      workloads: workloads(signature, arrays, size),
    };
  },
});
