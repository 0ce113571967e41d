"""scikit-learn's way of reading and setting an estimator's parameters, without the second that it takes to import."""

from inspect import signature
from typing import Any, Self

from ..base import InputError, suggest


class Parameters:
    """For a class that keeps each argument of its constructor, unchanged, under the same name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **parameters: Any) -> Self:
        known = self.get_params()
        if unknown := parameters.keys() - known.keys():
            name = min(unknown)
            raise InputError(f"'{name}' is not a parameter of {type(self).__name__}. {suggest(name, known)}")
        vars(self).update(parameters)
        return self
