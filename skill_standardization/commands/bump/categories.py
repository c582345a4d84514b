"""The change categories of Keep a Changelog, and the labels that changelogs use for them."""

from functools import cache

from skill_standardization.core.patterns import compile_lazily

# The first label of each language is the default. The others are recognized, so that a changelog keeps its wording.
_LABELS = {
    "added": {
        "en": ("Added", "Add", "Additions", "New", "New features", "Features", "Feature", "Feat"),
        "zh": ("新增", "新增功能", "新功能", "添加", "增加"),
    },
    "changed": {"en": ("Changed", "Change", "Changes", "Updated"), "zh": ("更新", "变更", "修改", "更改", "更新内容")},
    "deprecated": {"en": ("Deprecated", "Deprecations"), "zh": ("弃用", "废弃", "已弃用")},
    "removed": {"en": ("Removed", "Remove", "Removals"), "zh": ("移除", "删除")},
    "fixed": {
        "en": ("Fixed", "Fix", "Fixes", "Bug fixes", "Bugfixes"),
        "zh": ("修复", "修正", "问题修复", "Bug 修复"),
    },
    "security": {"en": ("Security", "Security fixes"), "zh": ("安全", "安全修复", "安全性")},
}
CATEGORIES = tuple(_LABELS)

_DECORATION = compile_lazily(r":[a-z_]+:|[\W_]")


def get_default_label(category: str, language: str) -> str:
    return _LABELS[category][language][0]


def _normalize_label(label: str) -> str:
    return _DECORATION.sub("", label).lower()


@cache
def _build_category_index() -> dict[str, str]:
    return {
        _normalize_label(label): category
        for category, labels_by_language in _LABELS.items()
        for labels in labels_by_language.values()
        for label in labels
    }


def find_category(label: str) -> str | None:
    """Return the category that `label` names, ignoring letter case, punctuation and emoji."""
    return _build_category_index().get(_normalize_label(label))
