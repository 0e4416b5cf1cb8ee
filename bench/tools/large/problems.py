"""Scripts for the calculator, isl's input files and JSCoP. Most describe a chain of loops, each of
which reads what the one before it writes."""

import json
from collections.abc import Callable


def union(count: int, member: Callable[[int], str]) -> str:
    return "[n] -> { " + "; ".join(map(member, range(count))) + " }"


def domain(count: int) -> str:
    return union(count, lambda k: f"S{k}[i, j] : 0 <= i < n and 0 <= j < n")


def order(count: int) -> str:
    return union(count, lambda k: f"S{k}[i, j] -> [{k}, i, j] : 0 <= i < n and 0 <= j < n")


def dataflow(count: int) -> str:
    reads = union(count, lambda k: f"S{k}[i, j] -> A{k}[j, i] : 0 <= i < n and 0 <= j < n")
    writes = union(count, lambda k: f"S{k}[i, j] -> A{k + 1}[i, j] : 0 <= i < n and 0 <= j < n")
    return f'sink: "{reads}"\nmust_source: "{writes}"\nschedule_map: "{order(count)}"\n'


def constraints(count: int) -> str:
    pairs = union(count - 1, lambda k: f"S{k}[i, j] -> S{k + 1}[j, i] : 0 <= i < n and 0 <= j < n")
    return f'domain: "{domain(count)}"\nvalidity: "{pairs}"\nproximity: "{pairs}"\n'


def tree(count: int) -> str:
    child = '  - filter: "{ S@[i, j] }"\n    child:\n      schedule: "[{ S@[i, j] -> [(i)] }, { S@[i, j] -> [(j)] }]"\n'
    children = "".join(child.replace("@", str(k)) for k in range(count))
    return f'domain: "{domain(count)}"\nchild:\n  sequence:\n{children}'


def schedule_map(count: int) -> str:
    return f"{order(count)}\n[n] -> {{ : n > 0 }}\n{{ }}\n"


def jscop(count: int) -> str:
    def statement(k: int) -> dict[str, object]:
        accesses = [("read", f"A{k}[j, i]"), ("write", f"A{k + 1}[i, j]")]
        return {
            "name": f"S{k}",
            "domain": f"[n] -> {{ S{k}[i, j] : 0 <= i < n and 0 <= j < n }}",
            "schedule": f"[n] -> {{ S{k}[i, j] -> [{k}, i, j] }}",
            "accesses": [
                {"kind": kind, "relation": f"[n] -> {{ S{k}[i, j] -> {to} }}"}
                for kind, to in accesses
            ],
        }

    return json.dumps(
        {
            "name": "chain",
            "context": "[n] -> { : }",
            "statements": list(map(statement, range(count))),
        }
    )


def statements(count: int) -> str:
    return "".join(
        f"s{k} := lexmin {{ [i, j] : 3i + 5j >= {k} and 0 <= i <= j }}; s{k};\n"
        for k in range(count)
    )


def growing_union(count: int) -> str:
    return (
        "u := { };\n"
        + "".join(f"u := u + {{ [i] : {3 * k} <= i <= {3 * k + 1} }};\n" for k in range(count))
        + "card u;"
    )


def many_spaces(count: int) -> str:
    return f"m := {order(count)}; m * dom m = m; lexmin m; coalesce m;"


def many_disjuncts(count: int) -> str:
    return f"s := {union(count, lambda k: f'[i] : {2 * k} <= i <= {2 * k + 1}')}; coalesce s; lexmax s;"


def points(count: int) -> str:
    return f"scan {{ [i, j] : 0 <= i < {count // 10} and 0 <= j < 10 }};"
