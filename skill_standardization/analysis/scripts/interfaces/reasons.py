"""The reasons why the interface of a script is unknown."""

from skill_standardization.analysis.scripts.interfaces.model import UnknownInterface
from skill_standardization.core.messages import Message

CUSTOM_PARSER = UnknownInterface(Message("it uses a custom parser class"))
DELEGATES_TO_PACKAGE = UnknownInterface(Message("it delegates to an installed package"))
DYNAMIC_NAMES = UnknownInterface(Message("it builds its option names at run time"))
DYNAMIC_OPTIONS = UnknownInterface(Message("it builds its options at run time"))
EXTERNAL_CODE = UnknownInterface(Message("it uses `source`, `eval` or `getopt`"))
FORWARDS_ARGUMENTS = UnknownInterface(Message("it forwards its arguments to other code"))
GLOB_OPTIONS = UnknownInterface(Message("it matches options with a wildcard"))
MAY_FORWARD_ARGUMENTS = UnknownInterface(Message("it may forward or ignore unknown arguments"))
MULTIPLE_PARSERS = UnknownInterface(Message("it has more than one parser"))
PARSED_ELSEWHERE = UnknownInterface(Message("another module may read its arguments"))
TOO_DEEP = UnknownInterface(Message("it is nested too deeply"))
TOO_MANY_IMPORTS = UnknownInterface(Message("it imports too many modules"))
UNKNOWN_ENTRY_POINT = UnknownInterface(Message("its entry point cannot be determined"))
UNPARSABLE = UnknownInterface(Message("it cannot be parsed"))
UNPARSABLE_IMPORT = UnknownInterface(Message("its imported modules cannot all be parsed"))
UNSUPPORTED_LANGUAGE = UnknownInterface(Message("its language is not supported"))
UNSUPPORTED_LIBRARY = UnknownInterface(Message("it uses an unsupported argument parsing library"))
