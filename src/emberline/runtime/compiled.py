"""Numba's decorators with the project's settings, keeping the function's type.

This module and `references` reach below Numba's documented interface, which is why
pyproject.toml bounds Numba's version. That halves the time of a first run and of a short warm one.
"""

import functools
import hashlib
import inspect
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler, registry, runtime, targetconfig
from numba.extending import lower_builtin, type_callable

from emberline import __version__

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math but its assumption that NaN and infinity never occur.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk and release the GIL."""
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """A `kernel` that makes no arrays, and so can skip counting references to those it passes."""
    return _compiled(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A part of the kernels that call it, which must give every argument.

    Called from Python, it is a `kernel` of its own.
    """
    return _part(function, is_inlined=True)


def apart(function: Function) -> Function:
    """Like `inlined`, but compiled once however many places call it.

    A record that it is given must not also be reached through another of its arguments.
    """
    return _part(function, is_inlined=False)


def _part(function: Function, *, is_inlined: bool) -> Function:
    alone = functools.cache(lambda: _compiled(function))

    @functools.wraps(function)
    def part(*values: Any, **named: Any) -> Any:
        return alone()(*values, **named)

    def typer(*given: Any, **named: Any) -> Any:
        types = inspect.signature(function).bind(*given, **named).args
        makes_arrays = targetconfig.ConfigStack().top().nrt
        return _translated(function, types, makes_arrays, is_inlined).signature

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        translated = _translated(function, signature.args, context.enable_nrt, is_inlined)
        context.add_linking_libs([translated.library])
        return context.call_internal(builder, translated.fndesc, signature, values)

    vars(typer)["pysig"] = inspect.signature(function)
    type_callable(part)(lambda context: typer)
    lower_builtin(part, numba.types.VarArg(numba.types.Any))(call)
    return cast(Function, part)


def _compiled(function: Function, **options: bool) -> Function:
    compiled = numba.njit(**_OPTIONS, **options)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:
        _warn_of_no_cache()
    return cast(Function, compiled)


@functools.cache
def _warn_of_no_cache() -> None:
    """A cache holds code that is run, so a folder that others can write, like /tmp, will not do."""
    logging.getLogger(__name__).warning(
        "Neither Emberline's folder nor your home folder can be written, so every run spends "
        "seconds compiling. Set NUMBA_CACHE_DIR to a folder of your own."
    )


@functools.cache
def _translated(
    function: Callable[..., Any], types: tuple[Any, ...], makes_arrays: bool, is_inlined: bool
) -> Any:
    """The function as LLVM's source. Numba would make machine code at every depth of calls."""
    target, flags = registry.cpu_target, compiler.Flags()
    target.options.parse_as_flags(flags, {**_OPTIONS, "nopython": True, "_nrt": makes_arrays})
    flags.no_compile = flags.no_cpython_wrapper = True
    flags.forceinline, flags.noalias = is_inlined, not is_inlined
    library = _SourceOnly(target.target_context.codegen(), function.__name__)
    contexts = target.typing_context, target.target_context
    result = compiler.compile_extra(*contexts, function, types, None, flags, {}, library)
    if not is_inlined:
        library.get_function(result.fndesc.llvm_func_name).add_function_attribute("noinline")
    return result


class _SourceOnly(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Left to the kernel that links it."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, and SciPy with it."""
        runtime.rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """A full disk costs the next run time, and this one nothing."""
        with suppress(OSError):
            super().save_overload(signature, compiled)

    def _index_key(self, signature: Any, generator: Any) -> Any:
        """Numba looks at the kernel's own file alone, and would keep old parts after an upgrade."""
        sources = b"".join(Path(file).read_bytes() for file in sorted(_files_of(self._py_func)))
        digest = hashlib.sha256(sources).hexdigest()
        return super()._index_key(signature, generator), __version__, digest


@functools.cache
def _files_of(function: Any) -> frozenset[str]:
    """Where a function is written, and all the compiled functions that it calls."""
    named = (function.__globals__.get(name) for name in function.__code__.co_names)
    parts = (inspect.unwrap(value) for value in named if hasattr(value, "__wrapped__"))
    files = (_files_of(part) for part in parts if inspect.isfunction(part) and part is not function)
    return frozenset([function.__code__.co_filename]).union(*files)
