"""Hypothesis strategies for generated text. FUZZ_SCALE=50 runs 50 times as many examples, with a random seed."""

import os
import random

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

SCALE = int(os.environ.get("FUZZ_SCALE", "1"))


def configure_fuzzing(example_count):
    return settings(
        max_examples=example_count * SCALE,
        derandomize=SCALE == 1,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # shrinking a whole run takes minutes
        suppress_health_check=list(HealthCheck),
    )


def iter_samples(tokens, sample_count, max_length=10, separator=""):
    """Yield seeded sequences of `tokens`. For a fast parser, this is 100 times quicker than Hypothesis."""
    generator, choices = random.Random(0 if SCALE == 1 else None), tokens.split("¦")
    for _ in range(sample_count * SCALE):
        yield separator.join(generator.choices(choices, k=generator.randint(1, max_length)))


def choose_token(tokens):
    return st.sampled_from(tokens.split("¦"))


def generate_text(tokens, separator=""):
    return st.lists(choose_token(tokens), max_size=25).map(separator.join)


YAML = generate_text(
    "---¦---\n¦\n¦\r\n¦\r¦\ufeff¦ ¦  ¦\t¦name: ¦description: ¦\nmetadata:\n  ¦\nversion: ¦\ndata_dir: "
    "¦\ntags: ¦a¦1.0¦茶¦: ¦- ¦? ¦[¦]¦{¦}¦,¦'¦\"¦\\¦&a ¦*a¦<<: ¦!!int ¦!x ¦|¦>-¦#¦...¦%¦<!--¦-->¦```¦\0"
    "¦\x85¦\u2028¦\\ud800"
)
SHELL = generate_text(
    "python scripts/a.py ¦bash scripts/a.sh ¦node scripts/a.js ¦./scripts/a.sh ¦uv run ¦python -m ¦cd "
    "¦rm ¦cp ¦trap ¦sudo ¦--a ¦--b=¦-x ¦-- ¦go ¦ ¦\n¦\\\n¦$ ¦$(¦)¦${¦}¦$1¦\"¦'¦`¦<x>¦[¦]¦ | ¦ && ¦> "
    "¦<<A\n¦\nA\n¦;¦#¦茶¦“¦”¦A=¦...¦case $1 in ¦--a) ¦;; esac¦~/x"
)
MARKDOWN = generate_text(
    "```¦````¦~~~¦```sh¦```markdown¦  ```¦> ```¦- ```¦¦¦# Tea¦## Workflow¦## FAQ¦## Constraints"
    "¦## Triggers¦#¦---¦===¦1. a¦- 茶¦| a | b |¦|---|---|¦[a](references/A.md#b)¦[a]: <b c>"
    "¦`scripts/a.py --b`¦<!--¦-->¦Text:¦\ta\r¦├── a.md¦\u200b",
    separator="\n",
)
VALUES = choose_token(
    "'--a'¦'-x'¦'go'¦''¦'data/x'¦'\\ud800'¦1¦-1¦None¦A¦p¦[]¦[A, 'b']¦{'a': A}¦{**A}¦f'--{A}'¦A + A¦f(p)"
    "¦sys.argv[1:]¦b'a'¦ROOT / 'x'¦os.path.join()¦Path()¦..."
)
STATEMENTS = choose_token(
    "A = @¦DATA_DIR = @¦A, B = @¦p.add_argument(@, choices=@)¦p.add_argument(@, nargs=@)"
    "¦p.add_argument(*@, action=@)¦p = p.add_subparsers().add_parser(@, aliases=@)"
    "¦p = argparse.ArgumentParser(parents=@)¦p.parse_args()¦for A in @: p.add_argument(A)"
    "¦def f(p):\n    return @¦open(@, 'w')¦os.makedirs(@)¦os.system(@)¦os.getenv(@)¦if @: return"
    "¦def g():\n    nonlocal x¦def h():\n    1 1¦(¦main()"
    "¦%click.command(@)\n%click.option(@, nargs=@)\ndef main(): pass"
    "¦def t(a: A = typer.Option(@, @)): pass\ntyper.run(t)"
)
PYTHON = st.lists(st.tuples(STATEMENTS, VALUES, VALUES), max_size=8).map(
    lambda lines: (
        "import argparse, click, os, sys, typer\nfrom pathlib import Path\np = argparse.ArgumentParser()\n"
        + "".join(line.replace("@", a, 1).replace("@", b).replace("%", "@") + "\n" for line, a, b in lines)
    )
)
JAVASCRIPT = generate_text(
    "process.argv¦process.env¦const ¦a¦ = ¦ === ¦'--a'¦require('fs')¦import ¦ from ¦fs.writeFileSync("
    "¦exec(¦path.join(¦(¦)¦{¦}¦[¦]¦`¦${¦.¦,¦;\n¦...¦new ¦await ¦茶"
)
