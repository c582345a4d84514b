"""Only the report package prints. import-linter checks the other rules of the architecture."""

import ast

from helpers import ROOT

PACKAGE = ROOT / "skill_standardization"


def has_print_call(path):
    calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
    functions = {"print", "click.echo", "sys.stdout.write", "sys.stderr.write"}
    return any(ast.unparse(call.func) in functions for call in calls)


def test_only_the_report_package_and_the_entry_point_print():
    # `__main__.py` reports a Ctrl-C that arrives before the report package is imported.
    packages = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py") if has_print_call(path)}
    assert packages == {"report", "__main__.py"}
