"""Regular expressions that compile on first use. Compiling all of them takes longer than a small audit."""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, expression: Any, flags: int) -> None:
        self._arguments = expression, flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(*self._arguments), name)
        setattr(self, name, attribute)
        return attribute


def compile_lazily(expression: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _LazyPattern(expression, flags))
