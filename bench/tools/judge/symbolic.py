"""The set of calls that a loop nest makes, for all values of its parameters at once."""

import islpy as isl

from .common import OUT, PARAM, lookup
from .nest import Block, Call, Expression, For, If, Let, Statement, apply

Scope = dict[str, isl.PwAff]

# isl's names for the operators.
COMPARISONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
ARITHMETIC = {
    "+": "add",
    "-": "sub",
    "*": "mul",
    "min": "min",
    "max": "max",
    "/": "tdiv_q",
    "%": "tdiv_r",
}


def loop_depth(statement: Statement | None) -> int:
    match statement:
        case For():
            return 1 + loop_depth(statement.body)
        case Block():
            return max(map(loop_depth, statement.body), default=0)
        case If():
            return max(loop_depth(statement.then), loop_depth(statement.otherwise))
    return 0


class CallSet:
    """`calls` has the instances of each statement `S` under the name `_S`."""

    def __init__(self, tree: Statement, context: isl.Set) -> None:
        everywhere = context.from_params().add_dims(OUT, loop_depth(tree))
        self.space = isl.LocalSpace.from_space(everywhere.get_space())
        self.zero = isl.PwAff.zero_on_domain(self.space)
        self.calls = isl.UnionSet("{ }")
        scope = {
            context.get_dim_name(PARAM, i): isl.PwAff.var_on_domain(self.space, PARAM, i)
            for i in range(context.dim(PARAM))
        }
        self.visit(tree, scope, everywhere, 0)

    def value(self, expression: Expression, scope: Scope, where: isl.Set) -> isl.PwAff:
        if isinstance(expression, int):
            return self.zero.add_constant_val(isl.Val(str(expression)))
        if isinstance(expression, str):
            return lookup(scope, expression)
        op, operands = expression
        if op == "?":
            choice = self.holds(operands[0], scope, where).indicator_function()
            return choice.cond(*(self.value(it, scope, where) for it in operands[1:]))
        if op != "floord" and op not in ARITHMETIC:
            return self.holds(expression, scope, where).indicator_function()
        a, b = (self.value(it, scope, where) for it in operands)
        if op == "floord" or (op == "/" and where.is_subset(a.nonneg_set())):
            return a.div(b).floor()
        if op == "%" and where.is_subset(a.nonneg_set()):
            return a.sub(a.div(b).floor().mul(b))
        return getattr(a, ARITHMETIC[op])(b)

    def holds(self, condition: Expression, scope: Scope, where: isl.Set) -> isl.Set:
        """The part of `where` in which the condition is true."""
        match condition:
            case ("&&", (left, right)):
                return self.holds(right, scope, self.holds(left, scope, where))
            case ("||", (left, right)):
                return self.holds(left, scope, where).union(self.holds(right, scope, where))
            # Two rewrites that keep the set convex: a bound by min or max, and divisibility.
            case ("<=" as op, (left, ("min", (a, b)))) | (">=" as op, (left, ("max", (a, b)))):
                return self.holds(apply("&&", apply(op, left, a), apply(op, left, b)), scope, where)
            case ("==", (("%", (a, b)), 0)):
                return self.compare("==", a, apply("*", apply("floord", a, b), b), scope, where)
            case (op, (left, right)) if op in COMPARISONS:
                return self.compare(op, left, right, scope, where)
        return where.intersect(self.value(condition, scope, where).non_zero_set())

    def compare(
        self, op: str, left: Expression, right: Expression, scope: Scope, where: isl.Set
    ) -> isl.Set:
        a, b = self.value(left, scope, where), self.value(right, scope, where)
        return where.intersect(getattr(a, COMPARISONS[op] + "_set")(b))

    def visit(self, statement: Statement, scope: Scope, where: isl.Set, depth: int) -> None:
        match statement:
            case Block(statements):
                scope = dict(scope)
                for inner in statements:
                    self.visit(inner, scope, where, depth)
            case Let(name, value):
                scope[name] = self.value(value, scope, where)
            case Call(name, arguments):
                image = isl.Map.from_domain(where)
                for argument in arguments:
                    coordinate = isl.Map.from_pw_aff(self.value(argument, scope, where))
                    image = image.flat_range_product(coordinate)
                made = image.range().set_tuple_name("_" + name)
                self.calls = self.calls.union(isl.UnionSet.from_set(made))
            case For(name, first, last, step, body):
                iterator = isl.PwAff.var_on_domain(self.space, OUT, depth)
                # The bounds may use an outer variable that has the iterator's name.
                header = {**scope, "$": iterator}
                where = self.holds(apply(">=", "$", first), header, where)
                if last is not None:
                    where = self.holds(apply("<=", "$", last), header, where)
                if step > 1:
                    offset = apply("%", apply("-", "$", first), step)
                    where = self.holds(apply("==", offset, 0), header, where)
                self.visit(body, {**scope, name: iterator}, where, depth + 1)
            case If(condition, then, otherwise):
                taken = self.holds(condition, scope, where)
                self.visit(then, dict(scope), taken, depth)
                if otherwise is not None:
                    self.visit(otherwise, dict(scope), where.subtract(taken), depth)
