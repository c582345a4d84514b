"""Add the title, or move it to the top."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.prose import skip_blank_lines_before
from skill_standardization.analysis.contract.sections import find_title, get_entry
from skill_standardization.core.changes import Change
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.fixers.edits import define_fixer, insert_lines, replace_text
from skill_standardization.model.skill import Skill


@define_fixer("Add the name as the title", Safety.SAFE, changes_structure=True)
def add_title(skill: Skill, problem: Problem) -> Iterator[Change]:
    if skill.name is not None:
        entry = get_entry(skill)
        # Insert directly below the frontmatter, so that the title precedes the text that other fixes insert.
        separator = "\n" if entry.get_text_after(entry.body_start).strip() else ""
        yield from insert_lines(entry, entry.body_start, f"\n# {' '.join(skill.name.split())}\n{separator}")


@define_fixer("Move the title to the top", Safety.UNSAFE, changes_structure=True)
def move_title(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry = get_entry(skill)
    title, blocks = find_title(entry), entry.markdown.root.children
    if title is None or not skill.frontmatter.is_readable:
        return
    index = blocks.index(title)
    later_blocks = blocks[index + 1 :]
    # Without the title, the text below it would join the section above it.
    has_text_below = later_blocks and not (later_blocks[0].kind == "Heading" and later_blocks[0].level <= 2)
    if has_text_below and any(block.kind == "Heading" for block in blocks[:index]):
        return
    if any(block.kind == "Heading" and block.level == 1 for block in later_blocks):
        return
    start, end = entry.find_line(title.start).start, entry.find_next_line(title.end - 1)
    yield from insert_lines(entry, entry.find_line(blocks[0].start).start, entry.text(start, end).strip() + "\n\n")
    start, end = skip_blank_lines_before(entry, start), len(entry.data) - len(entry.data[end:].lstrip())
    if end < len(entry.data):  # keep one blank line between the blocks that become adjacent
        yield replace_text(entry, start, entry.find_line(end).start, "\n")
    else:
        yield replace_text(entry, start, end, "")
