"""The values of `_meta.json`, and their spans."""

from skill_standardization.core.caching import cached_property
from skill_standardization.core.findings import Span
from skill_standardization.parsers.json_document import JsonDocument, JsonMember

META_FILE = "_meta.json"


class MetaJson(JsonDocument):
    def get_string(self, key: str) -> str | None:
        value = self.values.get(key)
        return value if isinstance(value, str) and value.strip() else None

    def get_strings(self, key: str) -> list[str] | None:
        value = self.values.get(key)
        return value if isinstance(value, list) and all(isinstance(item, str) for item in value) else None

    @cached_property
    def members(self) -> dict[str, JsonMember]:
        return {key: self.get_member((key,)) for key in self.values}

    def get_span(self, key: str) -> Span:
        """Return the span of the member `key`, or the start of the file if the member is missing."""
        assert self.source
        member = self.members.get(key)
        start = self.source.text_start
        return member.key._replace(end=member.value.end) if member else self.source.span(start, start)
