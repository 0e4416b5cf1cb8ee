import alignment from "./examples/alignment.c";
import constraints from "./examples/constraints.isl";
import dependences from "./examples/dependences.isl";
import heat from "./examples/heat.c";
import matmul from "./examples/matmul.c";
import points from "./examples/points.isl";
import refusals from "./examples/refusals.c";
import tree from "./examples/tree.isl";
import triangle from "./examples/triangle.c";
import type { Draft } from "./messages.js";

/** The first is what a visitor sees. */
export const EXAMPLES = new Map<string, Draft>([
  ["Edit distance", { language: "c", source: alignment }],
  ["Matrix product", { language: "c", source: matmul }],
  ["Heat equation", { language: "c", source: heat }],
  ["Gram matrix", { language: "c", source: triangle }],
  ["Nests left alone", { language: "c", source: refusals }],
  ["Dependences", { language: "sets", source: dependences }],
  ["Points of a set", { language: "sets", source: points }],
  ["Schedule constraints", { language: "sets", source: constraints }],
  ["Schedule tree", { language: "sets", source: tree }],
]);
