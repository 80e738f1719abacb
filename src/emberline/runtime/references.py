"""Named tuples that compiled code passes by their address.

Numba passes a tuple as all its fields, and an array as seven values or more. For the front solver
that was some 250 values in each call, which took most of the time to compile.
"""

from typing import Any, TypeVar

from numba import types
from numba.core import cgutils, imputils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

Fields = TypeVar("Fields")


def by_reference(fields: Fields) -> Fields:
    """Its fields can be read by name, until the function that calls this returns."""
    return fields


class _Reference(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Reference({dtype})")

    @property
    def key(self) -> Any:
        return self.dtype

    @property
    def mangling_args(self) -> tuple[str, tuple[int]]:
        return "Reference", (self._code,)

    def field(self, name: str) -> Any:
        kind = self.dtype[self.dtype.fields.index(name)]
        return _Reference(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@register_model(_Reference)
class _Address(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: _Reference) -> None:
        fields = manager.lookup(reference.dtype).get_value_type()
        super().__init__(manager, reference, fields.as_pointer())


@infer_getattr
class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return reference.field(name) if name in reference.dtype.fields else None


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return cgutils.alloca_once_value(builder, values[0])


def _read(context: Any, builder: Any, reference: _Reference, address: Any, name: str) -> Any:
    kind = reference.field(name)
    place = cgutils.gep_inbounds(builder, address, 0, reference.dtype.fields.index(name))
    if isinstance(kind, _Reference):
        return place
    return imputils.impl_ret_borrowed(context, builder, kind, builder.load(place))


type_callable(by_reference)(lambda context: lambda fields: _Reference(fields))
lower_builtin(by_reference, types.BaseNamedTuple)(_store)
lower_getattr_generic(_Reference)(_read)
