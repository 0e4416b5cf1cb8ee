// Dataflow and scheduling on plain sets and maps.

import * as wasm from "#bindings";
import { choice, noOthers, small, smalls } from "./arguments.js";
import { run } from "./engine.js";
import {
  IntSet,
  type SetLike,
  UnionMap,
  type UnionMapLike,
  UnionSet,
  type UnionSetLike,
} from "./relations.js";
import { adopt, coerce, produce, Value } from "./value.js";

/**
 * A schedule tree, written in isl's YAML.
 *
 * A transformation takes the `path` to a band: the child to go to at each node, from the root
 * below the domain. It knows no dependences; `findViolation` tells whether its result is legal.
 */
export class Schedule extends Value {
  constructor(text: string) {
    super(wasm.Kind.Schedule, text);
  }

  /** The instances that it orders. */
  domain(): UnionSet {
    return produce(UnionSet, () => wasm.schedule_domain(this.slot));
  }

  /** The tree in YAML's flow style, on one line. */
  toLine(): string {
    return run(() => wasm.schedule_line(this.slot));
  }

  /** The order as a map to time vectors. */
  toMap(): UnionMap {
    return produce(UnionMap, () => wasm.schedule_map(this.slot));
  }

  /** Puts tile loops above a band, with one size for each member. */
  tile(sizes: readonly number[], path: readonly number[] = []): Schedule {
    const [list, band] = [smalls(sizes, "the sizes"), smalls(path, "the path")];
    return produce(Schedule, () => wasm.tile(this.slot, band, list));
  }

  /** Makes the listed members of a band its first, second and so on. */
  interchange(order: readonly number[], path: readonly number[] = []): Schedule {
    const [list, band] = [smalls(order, "the order"), smalls(path, "the path")];
    return produce(Schedule, () => wasm.interchange(this.slot, band, list));
  }

  /** Adds `factor` times member `by` of a band to member `member`. */
  skew(member: number, by: number, factor = 1, path: readonly number[] = []): Schedule {
    const band = smalls(path, "the path");
    small(member, "the member");
    small(by, "the member to add");
    small(factor, "the factor", -(2 ** 31));
    return produce(Schedule, () => wasm.skew(this.slot, band, member, by, factor));
  }

  /** A dependence that the order or its claims break, in words, or `undefined` if it is legal. */
  findViolation(dependences: UnionMapLike): string | undefined {
    const pairs = coerce(UnionMap, dependences);
    return run(() => wasm.violation(this.slot, pairs.slot));
  }
}

/** Accesses, each a map from statement instances to array elements. */
export interface Accesses {
  /** The accesses whose sources are wanted. */
  sink: UnionMapLike;
  /** Accesses that certainly happen, and hide earlier sources. */
  mustSource?: UnionMapLike;
  /** Accesses that may happen. */
  maySource?: UnionMapLike;
  /** Accesses that hide earlier sources, and are none themselves. */
  kill?: UnionMapLike;
  /** The order of the instances: a tree, or a map to time vectors. */
  schedule: Schedule | UnionMapLike;
}

export interface Flow {
  /** Certain dependences, as `source -> [sink -> element]`. */
  mustDependence: UnionMap;
  /** Possible dependences, the certain ones included, in the same form. */
  mayDependence: UnionMap;
  /** The accesses of the sink that certainly have no source. */
  mustNoSource: UnionMap;
  /** Those that may have none. */
  mayNoSource: UnionMap;
  /** The possible dependences as `source -> sink`, ready for `computeSchedule`. */
  readonly dependences: UnionMap;
}

/** For each access of the sink, the latest sources before it. */
export function computeFlow(accesses: Accesses): Flow {
  const { sink, mustSource = "{ }", maySource = "{ }", kill = "{ }", schedule, ...rest } = accesses;
  noOthers(rest);
  const [read, must, may] = [union(sink), union(mustSource), union(maySource)];
  const [killed, order] = [union(kill), schedule instanceof Schedule ? schedule : union(schedule)];
  const slots = run(() =>
    wasm.compute_flow(read.slot, must.slot, may.slot, killed.slot, order.slot),
  );
  const result = (position: number) => adopt(UnionMap, slots[position] as number);
  return {
    mustDependence: result(0),
    mayDependence: result(1),
    mustNoSource: result(2),
    mayNoSource: result(3),
    get dependences() {
      return this.mayDependence.unary(UnionMap, wasm.without_elements);
    },
  };
}

const ALGORITHMS = ["pluto", "outer-coincidence", "feautrier"] as const;
const FUSIONS = ["preserving", "minimal", "maximal"] as const;

export interface ScheduleConstraints {
  /** The instances to order. */
  domain: UnionSetLike;
  /** What is known of the parameters. */
  context?: SetLike;
  /** Pairs whose source must run before their sink. */
  validity?: UnionMapLike;
  /** Pairs that must share an iteration of a loop for it to be coincident; by default, `validity`. */
  coincidence?: UnionMapLike;
  /** Pairs that should run close together; by default, `validity`. */
  proximity?: UnionMapLike;
}

export interface ScheduleOptions {
  /** What to try first at each level; by default `pluto`, which looks for bands to tile. */
  algorithm?: (typeof ALGORITHMS)[number];
  /** Which statements share loops; by default `preserving`: those that lose nothing by it. */
  fusion?: (typeof FUSIONS)[number];
  /** The greatest magnitude of a coefficient; 1024 by default. */
  maxCoefficient?: number;
  /** The greatest constant term; none by default. */
  maxConstant?: number;
}

/** An affine schedule that meets the constraints. */
export function computeSchedule(
  problem: ScheduleConstraints,
  options: ScheduleOptions = {},
): Schedule {
  const { domain, context = "{ : }", validity = "{ }", coincidence, proximity, ...rest } = problem;
  const {
    algorithm = "pluto",
    fusion = "preserving",
    maxCoefficient,
    maxConstant,
    ...others
  } = options;
  noOthers(rest);
  noOthers(others);
  const tuning = [
    choice(algorithm, ALGORITHMS, "algorithm"),
    choice(fusion, FUSIONS, "fusion"),
    maxCoefficient === undefined ? undefined : small(maxCoefficient, "maxCoefficient", 1),
    maxConstant === undefined ? undefined : small(maxConstant, "maxConstant"),
  ] as const;
  const [instances, known] = [coerce(UnionSet, domain), coerce(IntSet, context)];
  const valid = union(validity);
  const [coincident, close] = [union(coincidence ?? valid), union(proximity ?? valid)];
  return produce(Schedule, () =>
    wasm.compute_schedule(
      instances.slot,
      known.slot,
      valid.slot,
      coincident.slot,
      close.slot,
      ...tuning,
    ),
  );
}

function union(operand: UnionMapLike): UnionMap {
  return coerce(UnionMap, operand);
}
