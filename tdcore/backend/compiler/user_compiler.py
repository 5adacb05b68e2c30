"""Compiles a user's function so that it means what it means in Python.

Numba's whole numbers wrap round, its errors become NaN, and its unset names read as zero. So a
compiler pass guards the arithmetic, and refuses whatever is not known to behave alike. Either way
the run then goes on as Python.
"""

import builtins
import dis
import functools
import inspect
import math
import operator
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import analysis, ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import is_jitted, overload

from tdcore.backend.authorship import is_library
from tdcore.backend.compiler import arithmetic_guards as guards
from tdcore.backend.compiler import numpy_loops
from tdcore.backend.compiler.arithmetic_guards import Unfaithful
from tdcore.backend.compiler.python_calls import lap


def _members(module: Any, names: str) -> list[Any]:
    return [getattr(module, name) for name in names.split()]


ARITHMETIC = _members(operator, "add sub mul truediv floordiv mod pow lshift rshift")
ROUNDING = [int, round, math.floor, math.ceil, math.trunc]
PARTIAL = _members(math, "exp expm1 log log1p log2 log10 sqrt sin cos tan")
ARRAY_WORK = "all any argmax argmin copy cumsum max min nonzero ravel"
ALIKE = [
    *ROUNDING,
    *PARTIAL,
    *_members(builtins, "abs all any bool divmod enumerate float len max min range slice sum zip"),
    *_members(math, "atan atan2 copysign fabs isfinite isinf isnan tanh"),
    *_members(np, f"{ARRAY_WORK} abs amax amin arange array ceil clip count_nonzero empty"),
    *_members(np, "empty_like flatnonzero float64 floor full isclose isfinite isnan"),
    *_members(np, "maximum median minimum ones searchsorted sign sort sqrt where zeros"),
    *_members(np, "full_like ones_like zeros_like"),
]
DRAWS = "integers normal random standard_normal uniform"
METHODS = f"{ARRAY_WORK} {DRAWS} append astype fill reshape".split()
STAND_INS = {**numpy_loops.STAND_INS, math.pow: guards.power}
METHODS_AS_FUNCTIONS = {name: getattr(np, name) for name in ("dot", "mean", "std", "sum", "var")}


def _refuse(place: Any, reason: str) -> Unfaithful:
    return Unfaithful(f"{Path(place.filename).name}, line {place.line}: {reason}")


def _uses_and_definitions(statement: Any, scope: Any) -> tuple[set[str], set[str]]:
    block = ir.Block(scope, statement.loc)
    block.append(statement)
    uses, definitions = analysis.compute_use_defs({0: block})
    return uses[0], definitions[0]


class _Rewriter:
    def __init__(self, function: Any) -> None:
        self._function = function
        self._body: list[Any] = []

    def rewrite(self) -> None:
        blocks = self._function.blocks
        graph, first = analysis.compute_cfg_from_blocks(blocks), blocks[min(blocks)]
        laps, loops = first.scope.redefine("$laps", first.loc), graph.loops()
        flags = {
            name: first.scope.redefine("$set", first.loc) for name in self._unsure_names(graph)
        }
        for label, block in blocks.items():
            self._body = []
            if block is first:
                for counter in (laps, *flags.values()):
                    self._set(counter, 0)
            if label in loops:
                self._body.append(ir.Assign(self._call(lap, laps), laps, block.loc))
            for statement in block.body:
                uses, definitions = _uses_and_definitions(statement, block.scope)
                for name in sorted(uses & flags.keys()):
                    self._check(guards.was_set, flags[name])
                self._guard(statement)
                for name in definitions & flags.keys():
                    self._set(flags[name], 1)
            block.body = self._body

    def _unsure_names(self, graph: Any) -> list[str]:
        """Those that some path through the function reads before it sets them."""
        blocks = self._function.blocks
        uses, definitions = analysis.compute_use_defs(blocks)
        needed, before = uses, None  # on entering each block
        while needed != before:
            before = needed
            needed = {
                label: names.union(
                    *(before[later] - definitions[label] for later, _ in graph.successors(label))
                )
                for label, names in before.items()
            }
        return sorted(needed[min(blocks)])

    def _set(self, variable: Any, value: int) -> None:
        self._body.append(ir.Assign(ir.Const(value, variable.loc), variable, variable.loc))

    def _call(self, function: Any, *arguments: Any) -> Any:
        scope, place = arguments[0].scope, arguments[0].loc
        callee = scope.make_temp(place)
        self._body.append(ir.Assign(ir.Global(function.__name__, function, place), callee, place))
        return ir.Expr.call(callee, list(arguments), (), place)

    def _check(self, guard: Any, value: Any) -> None:
        call = self._call(guard, value)
        self._body.append(ir.Assign(call, value.scope.make_temp(value.loc), value.loc))

    def _guard(self, statement: Any) -> None:
        value: Any = getattr(statement, "value", None)
        callee = None
        match getattr(value, "op", None):
            case "binop" if value.fn in ARITHMETIC:
                on_arrays = numpy_loops.array_power if value.fn is operator.pow else value.fn
                guarded = guards.guarded(value.fn, on_arrays)
                statement.value = self._call(guarded, value.lhs, value.rhs)
            case "binop" if value.fn is operator.matmul:
                statement.value = self._call(numpy_loops.dot, value.lhs, value.rhs)
            case "binop" if value.fn in (operator.is_, operator.is_not):
                self._require_none(value.rhs)
            case "inplace_binop" if value.immutable_fn in ARITHMETIC:
                guarded = guards.guarded(value.immutable_fn, value.fn)
                statement.value = self._call(guarded, value.lhs, value.rhs)
            case "unary" if value.fn is not operator.not_:
                self._check(guards.no_truth_value, value.value)
            case "make_function" | "build_set" | "build_map":
                raise _refuse(value.loc, "an inner function, a set or a dict is not compiled")
            case "call" if replacement := self._stood_in_for(value):
                statement.value = replacement
            case "call":
                callee = self._admit(value)
                if callee in ROUNDING:
                    self._check(guards.fitting, value.args[0])
                if callee is sum:
                    self._check(guards.summable, value.args[0])
        self._body.append(statement)
        if callee in PARTIAL:
            self._check(guards.finite, statement.target)

    def _stood_in_for(self, call: Any) -> Any:
        callee, arguments = self._known(call.func), call.args
        if getattr(callee, "op", "") == "getattr" and callee.attr in METHODS_AS_FUNCTIONS:
            callee, arguments = METHODS_AS_FUNCTIONS[callee.attr], [callee.value, *arguments]
        if not callable(callee) or callee not in STAND_INS:
            return None
        if call.kws or len(arguments) != 1 + (callee in (np.dot, np.power, math.pow)):
            raise _refuse(call.loc, f"`{callee.__name__}` is compiled only without options")
        return self._call(STAND_INS[callee], *arguments)

    def _require_none(self, operand: Any) -> None:
        if self._known(operand) is not None:
            raise _refuse(operand.loc, "`is` compares identity only in Python; write ==")

    def _known(self, variable: Any) -> Any:
        """The constant that a variable stands for, or else the expression that makes it."""
        try:
            made = self._function.get_definition(variable)
        except KeyError:
            return variable
        if isinstance(made, ir.Global | ir.FreeVar | ir.Const):
            return made.value
        owner = self._known(made.value) if getattr(made, "op", "") == "getattr" else None
        return getattr(owner, made.attr, made) if isinstance(owner, types.ModuleType) else made

    def _admit(self, call: Any) -> Any:
        callee = self._known(call.func)
        if isinstance(callee, ir.Expr | ir.Var | ir.Arg):
            name = callee.attr if getattr(callee, "op", "") == "getattr" else call.func.name
            if name in METHODS:
                return None
        else:
            name, home = getattr(callee, "__name__", "it"), getattr(callee, "__module__", "") or ""
            if callee in ALIKE and not (callee is round and len(call.args) + len(call.kws) > 1):
                return callee
            made = inspect.isclass(callee) and issubclass(callee, tuple | Exception)
            if made or is_jitted(callee) or home.startswith(("numba.", "tdcore.")):
                return None
            if inspect.isfunction(callee) and not is_library(home):
                register(callee)
                return None
        raise _refuse(call.loc, f"`{name}` is not compiled")


@register_pass(mutates_CFG=False, analysis_only=False)
class _GuardPass(FunctionPass):
    _name = "guard_user_code"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        _Rewriter(state.func_ir).rewrite()
        return True


class _GuardedCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_GuardPass, InlineClosureLikes)
        passes.finalize()
        return [passes]


@functools.cache
def register(function: Callable[..., Any]) -> None:
    """Let compiled code call a user's function, with its indices checked."""
    options = guards.INLINED | {"boundscheck": True, "error_model": "python"}

    def choose(*_arguments: Any, **_keywords: Any) -> Any:
        # A handler would catch what the guards raise.
        if any(each.opname == "PUSH_EXC_INFO" for each in dis.get_instructions(function)):
            raise Unfaithful(f"`try` and `with`, as in {function.__name__}, are not compiled")
        return function

    overload(function, jit_options=options | {"pipeline_class": _GuardedCompiler}, strict=False)(
        choose
    )
