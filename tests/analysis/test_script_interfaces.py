"""Invocations are validated against the command-line interface of a script, for each parser style."""

import pytest

FLAG, COMMAND, CHOICE, MISSING = "unknown-flag", "unknown-command", "invalid-choice", "missing-argument"
UNEXPECTED, AMBIGUOUS, CONFLICT = "unexpected-argument", "ambiguous-flag", "conflicting-options"
LAUNCHERS = {"py": "python", "sh": "bash", "js": "node", "ts": "npx tsx"}
IMPORTS = "import argparse, os, subprocess, sys\n"
CLICK = "import click, sys\n"
TYPER = "import enum, typer\nfrom typing import Annotated, Optional\napp = typer.Typer()\n"


def build_argparse_script(body, settings="", end="p.parse_args()"):
    return f"{IMPORTS}p = argparse.ArgumentParser({settings})\n{body}\n{end}\n"


def make_case(name, script, valid, invalid=None, extension="py", **modules):
    files = {f"bake.{extension}": script} | {f"{stem}.{extension}": text for stem, text in modules.items()}
    return pytest.param(files, valid, invalid or {}, id=name)


def audit_invocations(workspace, files, arguments):
    for name, text in files.items():
        workspace.write(f"bread-plan/scripts/{name}", text)
    script = next(iter(files))
    lines = "".join(f"{LAUNCHERS[script[-2:]]} scripts/{script} {line}\n" for line in arguments)
    workspace.write_skill(body=f"```bash\n{lines}```\n")
    report = workspace.audit()
    checks = (FLAG, COMMAND, CHOICE, MISSING, UNEXPECTED, AMBIGUOUS, CONFLICT, "no-command-line")
    return report, [finding for finding in report["findings"] if finding["check"].removeprefix("R-23/") in checks]


CASES = [
    make_case(
        "subcommands",
        build_argparse_script("""
p.add_argument("-v", action="count")
p.add_argument("--config")
sub = p.add_subparsers()
mix = sub.add_parser("mix", aliases=["m"])
mix.add_argument("--speed", required=True)
sub.add_parser("oven").add_subparsers().add_parser("on").add_argument("--heat", type=int)"""),
        ["-vv mix --speed 1", "--config mix m --speed=1", "oven on --heat -5", "<command> --any", "mix -h"],
        {"stir": COMMAND, "oven off": COMMAND, "oven on --speed 1": FLAG, "mix": MISSING},
    ),
    make_case(
        "parents and groups",
        build_argparse_script(
            """
common = argparse.ArgumentParser(add_help=False)
common.add_argument("--json", action=argparse.BooleanOptionalAction)
mix = p.add_subparsers().add_parser("mix", parents=[common])
mix.add_argument_group("x").add_mutually_exclusive_group(required=True).add_argument("--fast")"""
        ),
        ["mix --no-json --fast 1"],
        {"mix --slow": FLAG},
    ),
    make_case(
        "prefix", build_argparse_script('p.add_argument("--output-dir")'), ["--output x"], {"--output-dirs x": FLAG}
    ),
    make_case(
        "no prefix",
        build_argparse_script('p.add_argument("--output")', "allow_abbrev=False"),
        ["--output x"],
        {"--out x": FLAG},
    ),
    make_case(
        "choices",
        build_argparse_script("""
KINDS = {"rye": 1, "wheat": 2}
p.add_argument("step", choices=("mix", "bake"))
p.add_argument("-f", "--flour", choices=sorted(KINDS) + ["all"])
p.add_argument("--size", type=int, choices=[1, 2])
p.add_argument("--level", type=str.lower, choices=["low"])"""),
        ["mix -f all", "bake -frye --size 01 --level Low", "mix -f=rye"],
        {"mix --flour oat": CHOICE, "stir": CHOICE},
    ),
    make_case(
        "choices that grow",
        build_argparse_script("""
from kinds import fill
A = ["rye"]
B = {"rye": 1}
fill(B)
for extra in os.listdir():
    A += [extra]
p.add_argument("--a", choices=A)
p.add_argument("--b", choices=B)"""),
        ["--a oat", "--b oat"],
        kinds="def fill(kinds):\n    kinds['oat'] = 2\n",
    ),
    make_case(
        "loops",
        build_argparse_script("""
for name, text in [("salt", "a"), ("yeast", "b")]:
    p.add_argument(f"--{name}", help=text)"""),
        ["--salt 1 --yeast 2"],
        {"--oil 1": FLAG},
    ),
    make_case(
        "loop with a skip",
        build_argparse_script("""
sub = p.add_subparsers()
for name in ["list", "get"]:
    command = sub.add_parser(name)
    if name == "list":
        continue
    command.add_argument("--id", required=True)"""),
        ["list", "get --id 1"],
    ),
    make_case(
        "helpers",
        IMPORTS
        + """
def common(parser, need=True):
    parser.add_argument("--id", required=need)
def build():
    parser = argparse.ArgumentParser()
    sub = parser.add_subparsers()
    def command(name):
        return sub.add_parser(name)
    common(command("get"))
    common(command("list"), need=False)
    return parser
def main(argv=None):
    return build().parse_args(argv)
if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
""",
        ["get --id 1", "list"],
        {"get --name x": FLAG, "put": COMMAND},
    ),
    make_case(
        "class",
        IMPORTS
        + """
class Tool:
    def __init__(self):
        self.parser = argparse.ArgumentParser()
        self.declare()
    def declare(self):
        self.parser.add_argument("--salt")
    def run(self):
        return self.parser.parse_args()
Tool().run()
""",
        ["--salt 1"],
        {"--oil 1": FLAG},
    ),
    make_case(
        "parser in another module",
        "from cli import build\nargs = build().parse_args()\n",
        ["--salt 1"],
        {"--oil 1": FLAG},
        cli=IMPORTS + "def build():\n    p = argparse.ArgumentParser()\n    p.add_argument('--salt')\n    return p\n",
    ),
    make_case(
        "main in another module",
        "from cli import main\nmain()\n",
        ["--salt 1"],
        {"--oil 1": FLAG},
        cli=IMPORTS
        + "def main():\n    p = argparse.ArgumentParser()\n    p.add_argument('--salt')\n    p.parse_args()\n",
    ),
    make_case("bound method", build_argparse_script('add = p.add_argument\nadd("--salt")'), ["--salt 1"]),
    make_case("lambda", build_argparse_script('add = lambda name: p.add_argument(name)\nadd("--salt")'), ["--salt 1"]),
    make_case(
        "comprehension", build_argparse_script('[p.add_argument(f"--{n}") for n in ("salt", "oil")]'), ["--salt 1"]
    ),
    make_case("parsers in a list", build_argparse_script("import ext\next.extend([p])"), ["--salt 1"]),
    make_case(
        "parsers by name",
        build_argparse_script(
            'import ext\nsub = p.add_subparsers()\nsub.add_parser("a")\next.extend(sub.choices["a"])'
        ),
        ["a --salt 1"],
    ),
    make_case(
        "only outside commands", build_argparse_script("import ext\next.register(p.add_subparsers())"), ["mix --salt 1"]
    ),
    make_case(
        "parse_known_args", build_argparse_script('p.add_argument("--a")', end="p.parse_known_args()"), ["--any 1"]
    ),
    make_case(
        "remainder",
        build_argparse_script(
            'p.add_argument("--port")\np.add_argument("tool")\np.add_argument("rest", nargs=argparse.REMAINDER)'
        ),
        ["--port 1 npm test --watch", "npm --watch"],
        {"--host x npm": FLAG},
    ),
    make_case(
        "required from the environment",
        build_argparse_script('p.add_argument("file")\np.add_argument("--k", required=not os.getenv("K"))'),
        ["x"],
    ),
    make_case(
        "flag that is taken before parsing",
        build_argparse_script('p.add_argument("--a", required=True)\nif "--demo" in sys.argv:\n    sys.exit()'),
        ["--demo"],
        {"--other": FLAG},
    ),
    make_case(
        "default subcommand",
        build_argparse_script(
            'p.add_subparsers().add_parser("mix").add_argument("--salt")\nif sys.argv[1] != "mix":\n'
            '    sys.argv.insert(1, "mix")'
        ),
        ["--salt 1"],
    ),
    make_case(
        "arguments that are rewritten",
        build_argparse_script(
            'p.add_argument("--dry-run")\ndef tidy(words):\n    return [w.replace("_", "-") for w in words]',
            end="p.parse_args(tidy(sys.argv[1:]))",
        ),
        ["--dry_run 1"],
    ),
    make_case(
        "click",
        CLICK
        + """
@click.group()
@click.version_option()
def cli(): pass
@cli.command("mix")
@click.argument("dough")
@click.option("--fast/--slow")
@click.option("-f", "--flour", type=click.Choice(["rye"]), required=True)
def mixing(**_): pass
@click.command()
@click.option("--key", required=True, envvar="KEY")
def warm_up(key): pass
cli.add_command(warm_up)
cli()
""",
        ["mix a --slow -f rye", "warm-up", "--version"],
        {"stir": COMMAND, "mix a -f oat": CHOICE, "mix a": MISSING, "mix a --flo rye": FLAG},
    ),
    make_case(
        "click with a help alias",
        CLICK + "@click.command(context_settings={'help_option_names': ['-H']})\ndef cli(): pass\ncli()\n",
        ["-H"],
    ),
    make_case(
        "click with shared options",
        CLICK + "shared = click.option('--salt')\n@click.command()\n@shared\ndef cli(salt): pass\ncli()\n",
        ["--salt 1"],
    ),
    make_case(
        "click with commands from elsewhere",
        CLICK + "import ext\n@click.group()\ndef cli(): pass\n@cli.command()\ndef a(): pass\next.fill(cli)\ncli()\n",
        ["mix --salt 1"],
    ),
    make_case(
        "click with a list of commands",
        CLICK + "@click.command()\ndef b(): pass\n@click.group(commands=[b])\ndef cli(): pass\n"
        "@cli.command()\ndef a(): pass\ncli()\n",
        ["b"],
    ),
    make_case(
        "typer",
        TYPER
        + """
class Flour(str, enum.Enum):
    RYE = "rye"
@app.command()
def mix(dough: str, dry_run: bool = False, flour: Flour = Flour.RYE, n: int = typer.Option(1, "--count", "-n")): pass
@app.command(name="heat")
def warm(degrees: Annotated[int, typer.Option("--to")], fan: Annotated[Optional[bool], typer.Option()] = None): pass
app()
""",
        ["mix a --no-dry-run --flour rye -n 2", "heat --to 200 --fan"],
        {"warm": COMMAND, "mix a --flour oat": CHOICE, "heat": MISSING, "mix a --n 2": FLAG},
    ),
    make_case(
        "typer alone", TYPER + "@app.command()\ndef a(salt: int = 1): pass\napp()\n", ["--salt 1"], {"--oil": FLAG}
    ),
    make_case("typer.run", TYPER + "def a(salt: int = 1): pass\ntyper.run(a)\n", ["--salt 1"], {"--oil": FLAG}),
    make_case(
        "typer with commands from elsewhere",
        TYPER + "import ext\n@app.command()\ndef a(): pass\next.fill(app)\napp()\n",
        ["mix --salt 1"],
    ),
    make_case(
        "typer with a callback argument",
        "import typer\ndef top(quiet: bool = False): pass\napp = typer.Typer(callback=top)\n"
        "@app.command()\ndef a(): pass\napp()\n",
        ["--quiet a"],
    ),
    make_case(
        "argv", IMPORTS + 'fast = "--fast" in sys.argv\nout = sys.argv[1]\n', ["a --fast"], {"a --output b": FLAG}
    ),
    make_case("argv by name", IMPORTS + 'def has(n):\n    return f"--{n}" in sys.argv\nhas("fast")\n', ["--fast"]),
    make_case("argv by format", IMPORTS + 'def has(n):\n    return "--{}".format(n) in sys.argv\n', ["--fast"]),
    make_case("argv stripped", IMPORTS + 'mode = sys.argv[1].lstrip("-")\n', ["--fast"]),
    make_case("argv in pairs", IMPORTS + "options = dict(zip(sys.argv[1::2], sys.argv[2::2]))\n", ["--salt 1"]),
    make_case("argv by prefix", IMPORTS + 'off = [a for a in sys.argv if a.startswith("--no-")]\n', ["--no-salt"]),
    make_case("argv word passed on", IMPORTS + 'subprocess.run(["git", "log", sys.argv[1]])\n', ["--oneline"]),
    make_case(
        "argv passed on in a loop",
        IMPORTS + 'command = ["git"]\nfor word in sys.argv[1:]:\n    command.append(word)\nsubprocess.run(command)\n',
        ["--oneline"],
    ),
    make_case("argv imported", "from sys import argv\nimport os\nos.execvp('git', argv)\n", ["--oneline"]),
    make_case("library", "def total(a):\n    return a\n", ["a.txt"], {"--input a": "no-command-line"}),
    make_case("installed object", "from ovens import Oven\nOven().serve()\n", ["--port 1"]),
    make_case("installed function", "from ovens import serve\nif __name__ == '__main__':\n    serve()\n", ["--port 1"]),
    make_case(
        "shell case",
        'while [ $# -gt 0 ]; do\ncase "$1" in\n-f|--fast) F=1 ;;\n--salt=*) S=${1#*=} ;;\n*) exit 1 ;;\nesac\n'
        "shift\ndone\n",
        ["--fast --salt=1", "-f"],
        {"--slow": FLAG},
        "sh",
    ),
    make_case(
        "shell getopts", 'while getopts "f-:" o; do case $o in f) ;; -) ;; esac; done\n', ["-f --fast"], extension="sh"
    ),
    make_case("shell pattern", 'case "$1" in --fast) ;; --no-*) echo off ;; esac\n', ["--no-salt"], extension="sh"),
    make_case("shell set", 'case "$1" in --colo[u]r|--v?) ;; esac\n', ["--colour --v1"], extension="sh"),
    make_case(
        "shell word passed on", 'case "$1" in --fast) ;; *) git log "$1" ;; esac\n', ["--oneline"], extension="sh"
    ),
    make_case(
        "shell list that grows",
        'for a in "$@"; do case "$a" in --fast) continue ;; esac; R+=("$a"); done\ngit log "${R[@]}"\n',
        ["--oneline"],
        extension="sh",
    ),
    make_case("shell without arguments", "echo done\n", ["a"], {"--fast": "no-command-line"}, "sh"),
    make_case(
        "javascript",
        'const args = process.argv.slice(2);\nfor (const a of args) { if (a === "--fast") go(); }\n',
        ["--fast"],
        {"--slow": FLAG},
        "js",
    ),
    make_case(
        "typescript",
        'import { more } from "./more.js";\nconst a: string[] = process.argv.slice(2);\n'
        'switch (a[0]) { case "--fast": break; default: more(a); }\n',
        ["--fast", "--salt"],
        {"--slow": FLAG},
        "ts",
        more='export const more = (a: string[]) => a.includes("--salt");\n',
    ),
    *(
        make_case(
            f"javascript {name}",
            f'const a = process.argv.slice(2);\na.includes("--fast");\n{rest}\n',
            ["--no-salt"],
            extension="js",
        )
        for name, rest in {
            "prefix": 'a.filter((x) => x.startsWith("--no-"));',
            "package": 'const { run } = require("ovens");\nrun(a);',
            "spawn": 'spawnSync("git", a);',
            "exec": "execSync(`git ${a.join(' ')}`);",
            "parseArgs": 'const { parseArgs } = require("node:util");\nparseArgs(config);',
            "any name": 'for (const x of a) { const [, key] = x.split("--"); }',
            "pattern": "for (const x of a) { x.match(/--(\\w+)/); }",
        }.items()
    ),
    make_case(
        "counts and conflicts",
        build_argparse_script("""
p.add_argument("source")
p.add_argument("target")
p.add_argument("--output")
group = p.add_mutually_exclusive_group()
group.add_argument("--outline", action="store_true")
group.add_argument("--json", action="store_true")"""),
        ["a b", "<a> <b> --json", "*.txt", "a ...", "a [options]", "a b [--json | --outline]", "$FILES", "-- a -b"],
        {"a": MISSING, "a b --output": MISSING, "a b c": UNEXPECTED, "a b --json=1": UNEXPECTED}
        | {"a b --json true": UNEXPECTED, "a b --out x": AMBIGUOUS, "a b --json --outline": CONFLICT},
    ),
    make_case(
        "parser subclass behind two entry modules",
        "import sys\nfrom launcher import main\nmain(sys.argv[1:])\n",
        ["--salt 1 --debug"],
        {"--oil 1": FLAG},
        launcher="import cli\ndef main(arguments):\n    cli.main(arguments)\n",
        cli=IMPORTS
        + """
class StrictParser(argparse.ArgumentParser):
    def __init__(self):
        super().__init__()
        self.add_argument("--debug", action="store_true")
    def error(self, message):
        raise ValueError(message)
def main(arguments):
    parser = StrictParser()
    parser.add_argument("--salt")
    parser.parse_args(arguments)
""",
    ),
    make_case("click without -h", CLICK + "@click.command()\ndef cli(): pass\ncli()\n", ["--help"], {"-h": FLAG}),
    make_case(
        "click with an inherited help alias",
        CLICK + "@click.group(context_settings={'help_option_names': ['-h']})\ndef cli(): pass\n"
        "@cli.command()\ndef mix(): pass\ncli()\n",
        ["mix -h"],
    ),
    make_case(
        "commander",
        """
import { Command, Option } from "commander";
const cli = new Command().version("1").option("-q, --quiet");
cli.command("mix <dough>").alias("m").requiredOption("-s, --speed <n>")
  .addOption(new Option("--flour <kind>").choices(["rye"])).action(mix);
cli.command("oven", "a separate executable");
cli.parse(process.argv);
""",
        ["mix a -s 1 --quiet", "m a --speed -fast --flour rye", "oven --any", "-V", "help mix"],
        {"stir": COMMAND, "mix a -s 1 --oil": FLAG, "mix a": MISSING, "mix -s 1": MISSING, "mix a --flour oat": CHOICE},
        "js",
    ),
    make_case(
        "commander with options from elsewhere",
        'const { program } = require("commander");\nextend(program);\nprogram.parse();\n',
        ["--salt 1"],
        extension="js",
    ),
    make_case(
        "yargs",
        'require("yargs").command("mix <dough>", "Mix").option("dry-run", { alias: "preview" }).strict().parse();\n',
        ["mix a --dry-run", "mix a --dryRun --no-preview"],
        {"mix a --oil": FLAG, "stir": COMMAND},
        "js",
    ),
    make_case("yargs without strict mode", 'require("yargs").option("a").parse();\n', ["mix --oil"], extension="js"),
    make_case(
        "util.parseArgs",
        'import { parseArgs } from "node:util";\n'
        'const options = { salt: { type: "string", short: "s" }, "dry-run": { type: "boolean" } } as const;\n'
        "const { values } = parseArgs({ options });\n",
        ["-s 1 --dry-run", "--salt=1"],
        {"--oil": FLAG, "--salt": MISSING, "--dry-run=1": UNEXPECTED},
        "ts",
    ),
    make_case(
        "getopts",
        'while getopts ":fo:" option; do case $option in f) ;; o) ;; *) exit 2 ;; esac; done\n',
        ["-fo x", "-o -x", "file -z"],
        {"-z": FLAG, "--fast": FLAG, "-f -o": MISSING},
        "sh",
    ),
    make_case(
        "shell loop that rejects unknown options",
        'source lib.sh\nfor a in "$@"; do case "$a" in --fast) ;; *) usage; exit 2 ;; esac; done\ngit log "$@"\n',
        ["--fast"],
        {"--slow": FLAG},
        "sh",
    ),
    *(
        make_case(
            f"dispatch {index} in .{extension}", script, ["mix", "<command>", "help"], {"stir": COMMAND}, extension
        )
        for index, (extension, script) in enumerate(
            [
                ("py", IMPORTS + 'if sys.argv[1] == "mix":\n    mix()\nelse:\n    sys.exit(1)\n'),
                ("py", IMPORTS + 'TABLE = {"mix": mix}\nname = sys.argv[1]\nif name not in TABLE:\n    usage()\n'),
                ("py", IMPORTS + 'match sys.argv[1]:\n    case "mix": mix()\n    case _: usage()\n'),
                ("sh", 'main() { local c="${1:-}"; shift; case "$c" in mix) ;; *) usage ;; esac; }\nmain "$@"\n'),
                ("sh", 'if [ "$1" = mix ]; then mix; else echo unknown; exit 2; fi\n'),
                ("js", 'const [, , c] = process.argv;\nswitch (c) { case "mix": break; default: usage(); }\n'),
                ("js", 'const a = process.argv.slice(2);\nif (a[0] === "mix") mix(); else throw new Error(a[0]);\n'),
            ]
        )
    ),
    *(
        make_case(f"no dispatch {index} in .{extension}", script, ["stir mix"], extension=extension)
        for index, (extension, script) in enumerate(
            [
                ("py", IMPORTS + 'if sys.argv[1] == "mix":\n    mix()\nelse:\n    bake(sys.argv[1])\n'),
                ("py", IMPORTS + 'if sys.argv[2] == "mix":\n    mix()\nelse:\n    sys.exit(1)\n'),
                ("sh", 'case "$1" in mix) ;; *) bake "$1" || exit 1 ;; esac\n'),
                ("sh", 'name=$1; shift\ncase "$1" in mix) ;; *) exit 1 ;; esac\n'),
                ("sh", 'run() { case "$1" in mix) ;; *) exit 1 ;; esac; }\nrun "$2"\n'),
                ("js", 'switch (process.argv[3]) { case "mix": break; default: usage(); }\n'),
                ("js", 'switch (process.argv[2]) { case "mix": break; default: bake(); }\n'),
            ]
        )
    ),
]


@pytest.mark.parametrize(("files", "valid", "invalid"), CASES)
def test_valid_invocations_pass_and_invalid_ones_are_reported(workspace, files, valid, invalid):
    assert [finding["message"] for finding in audit_invocations(workspace, files, valid)[1]] == []
    for arguments, check in invalid.items():
        assert [finding["check"] for finding in audit_invocations(workspace, files, [arguments])[1]] == [
            f"R-23/{check}"
        ], arguments


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("bake.py", "from ovens import main\nmain()\n"),
        ("bake.py", IMPORTS + "subprocess.run([sys.executable, sys.argv[1], *sys.argv[2:]])\n"),
        ("bake.py", build_argparse_script("for name in os.listdir():\n    p.add_argument(f'--{name}')")),
        ("bake.py", build_argparse_script("", end="p.parse_known_args()")),
        ("bake.py", IMPORTS + "class P(argparse.ArgumentParser):\n    def parse_args(self): pass\nP().parse_args()\n"),
        ("bake.py", "import fire\nfire.Fire()\n"),
        ("bake.py", "def broken(:\n"),
        ("bake.sh", 'exec git "$@"\n'),
        ("bake.sh", 'source lib.sh\ncase "$1" in --fast) ;; esac\n'),
        ("bake.js", 'const a = require("minimist")(process.argv.slice(2));\n'),
        ("bake.ts", 'import { main } from "ovens";\nmain();\n'),
    ],
)
def test_undecidable_script_is_listed_as_not_checked(workspace, name, script):
    report, findings = audit_invocations(workspace, {name: script}, ["--salt 1"])
    assert findings == []
    assert f"scripts/{name}" in str(report["not_checked"])
