"""The outline of a generated script gives no error or warning that the whole script does not give."""

from fuzzing import iter_samples
from helpers import build_fence, disable_prefilters

PARSER = """import argparse, sys
def build():
    p = argparse.ArgumentParser()
    p.add_argument('--cups')
    return p
"""
STATEMENTS = (
    "p = build()¦p = build()¦p.parse_args()¦main()"
    "¦def main():\n    p = build()\n    args = p.parse_args()\n    extend(p)"
    "¦def main():\n    p = build()\n    extend(p)\n    args = p.parse_args()"
    "¦extend(p)¦def extend(p):\n    p.add_argument(FLAG)"
    "¦def extend(p):\n    getattr(p, 'add_' + 'argument')('--milk')¦def extend(p):\n    helper.register(p)"
    "¦import helper¦from helper import register as extend¦FLAG = '--milk'¦FLAG = '--mug'¦FLAG: str = NAME"
    "¦NAME = '--milk'¦def rename():\n    global FLAG\n    FLAG = '--milk'\nrename()¦P = build()"
    "¦ARGS = P.parse_known_args()¦DONE = extend(p)¦def load():\n    import helper\n    helper.main()\nload()"
    "¦def read():\n    return sys.argv[2:]\nread()"
    "¦def read():\n    from sys import argv\n    argv.remove('--milk')\nread()"
    "¦TEXT = '\"\"\"'¦TEXT = '''\ndef extend(p): pass\n'''¦@extend\ndef other(): pass"
    "¦class App:\n    def run(self):\n        exec(open('helper.py').read())\nApp().run()"
)
OPTIONS = "--no-cache", "--workers", 1, "--select", "R-23/unknown-flag", "--select", "R-23/no-command-line"


def test_the_outline_adds_no_error_or_warning(workspace):
    samples = iter_samples(STATEMENTS, 100, 6, "\n")
    scripts = [f"{prefix}{text}\n" for text in samples for prefix in (PARSER, "import sys\n")]
    for index, script in enumerate(scripts):
        workspace.write_skill(f"tea-{index}", build_fence("python scripts/brew.py --milk x"))
        workspace.write(f"tea-{index}/scripts/brew.py", script)
        workspace.write(f"tea-{index}/scripts/helper.py", "def register(p):\n    p.add_argument('--milk')\n")

    def list_failing_scripts():
        paths = (finding["path"] for finding in workspace.audit(*OPTIONS)["findings"] if finding["severity"] != "note")
        return {scripts[int(path.partition("/")[0].removeprefix("tea-"))] for path in paths}

    outline_scripts = list_failing_scripts()
    with disable_prefilters():
        extra_scripts = sorted(outline_scripts - list_failing_scripts(), key=len)
    assert not extra_scripts, "\n----\n".join(script.replace(PARSER, "") for script in extra_scripts)
    assert len(outline_scripts) > 10
