"""Detecting the capabilities of scripts, and computing the risk level."""

import pytest

from skill_standardization.analysis.capabilities import compute_risk_level
from skill_standardization.analysis.capabilities.evidence import Evidence
from skill_standardization.core.findings import Span

SENSITIVE, WRITE, NETWORK, PROCESS, DELETE = 40, 30, 20, 20, 10

# Each case is a file name, its text, and the expected evidence as (points, label, line).
EVIDENCE = [
    ("a.py", "import subprocess as sp\nsp.run(['ls'])", [(PROCESS, "subprocess.run", 2)]),
    ("a.py", "from os import system as go\ngo('ls')", [(PROCESS, "os.system", 2)]),
    ("a.py", "from shutil import *\nrmtree(x)", [(DELETE, "shutil.rmtree", 2)]),
    (
        "a.py",
        "def f():\n    from urllib import request\n    request.urlopen(u)",
        [(NETWORK, "urllib.request.urlopen", 3)],
    ),
    ("a.py", "@wrap(eval(x))\ndef f(): pass", [(PROCESS, "eval", 1)]),
    ("a.py", "茶 = 1; (folder / name).unlink(missing_ok=True)", [(DELETE, "Path.unlink", 1)]),
    ("a.py", "import os\nos.system('curl ' + url)", [(NETWORK, "curl", 2), (PROCESS, "os.system", 2)]),
    (
        "a.py",
        "import subprocess\nsubprocess.run([python, '-m', 'pip', 'install', name])",
        [(NETWORK, "pip install", 2), (PROCESS, "subprocess.run", 2)],
    ),
    ("a.py", "import os\nos.environ['TEA_API_KEY']", [(SENSITIVE, "reads TEA_API_KEY", 2)]),
    ("a.py", "from os import getenv\nNAME = 'DB_PASSWORD'\ngetenv(NAME)", [(SENSITIVE, "reads DB_PASSWORD", 3)]),
    ("a.py", "import os\nos.environ.get(\n    'AWS_PROFILE')", [(SENSITIVE, "reads AWS_PROFILE", 2)]),
    ("a.py", "home / '.ssh' / 'id_rsa'", [(SENSITIVE, "uses .ssh", 1)]),
    ("a.py", "open(f'{root}/MEMORY.md')", [(SENSITIVE, "uses */MEMORY.md", 1)]),
    ("a.py", "open('/etc/tea.conf', 'w')", [(WRITE, "writes /etc/tea.conf", 1)]),
    ("a.py", "open('C:\\\\Windows\\\\tea.ini', 'w')", [(WRITE, "writes C:/Windows/tea.ini", 1)]),
    ("a.sh", "echo on > ~/.config/tea", [(WRITE, "writes ~/.config/tea", 1)]),
    ("a.sh", 'curl -H "Key: $TEA_TOKEN" "$1"', [(SENSITIVE, "reads TEA_TOKEN", 1), (NETWORK, "curl", 1)]),
    ("a.sh", 'SECRET="${SECRET:-none}"', [(SENSITIVE, "reads SECRET", 1)]),
    ("a.sh", 'F="$HOME/.aws/config"\ncat "$F"', [(SENSITIVE, "uses $HOME/.aws/config", 2)]),
    ("a.sh", "ls | sudo -u tea xargs -n 1 /bin/rm", [(DELETE, "rm", 1)]),
    ("a.sh", "find . -name '*.log' -delete", [(DELETE, "find -delete", 1)]),
    ("a.sh", "trap 'rm -f \"$T\"' EXIT", [(DELETE, "rm", 1)]),
    ("a.sh", 'x=$(git -C "$d" pull)\npython3 b.py', [(NETWORK, "git pull", 1), (PROCESS, "python", 2)]),
    ("a.js", "const { exec: go } = require('node:child_process');\ngo(c);", [(PROCESS, "child_process.exec", 2)]),
    ("a.js", "require('fs').promises.unlink(p);", [(DELETE, "fs.unlink", 1)]),
    ("a.mjs", "import { rm as drop } from 'fs/promises';\nawait drop(p);", [(DELETE, "fs.rm", 2)]),
    ("a.ts", "import web from 'axios';\nconst r: Reply = await web.get<Reply>(u);", [(NETWORK, "axios.get", 2)]),
    ("a.js", "await fetch(u);", [(NETWORK, "fetch", 1)]),
    ("a.js", "new XMLHttpRequest();", [(NETWORK, "XMLHttpRequest", 1)]),
    ("a.js", "const { HOME, TEA_TOKEN = '' } = process.env;", [(SENSITIVE, "reads TEA_TOKEN", 1)]),
    ("a.ts", "use(process.env['apiKey']!);", [(SENSITIVE, "reads apiKey", 1)]),
    ("a.ts", "import * as p from 'path';\np.join(home, '.gnupg');", [(SENSITIVE, "uses .gnupg", 2)]),
]

NO_EVIDENCE = [
    ("a.py", '"""Calls os.system("rm")."""\nimport os, subprocess  # os.remove(x)\nprint("set API_KEY in ~/.ssh")'),
    ("a.py", "import re\nre.compile(r'eval\\(|\\.ssh/|password')\nmodel.eval()\nitems.remove(x)"),
    ("a.py", "import os\nos.getenv('MAX_TOKENS'), os.getenv('TOKENIZER'), os.getenv('TOKEN_LIMIT')"),
    ("a.py", "import os\nos.environ['TEA_TOKEN'] = 'x'\noptions.get('password')"),
    ("a.py", "open('tokenizer.json'), open('design-token.json'), open('token.py'), open('memory.json')"),
    ("a.py", "requests = {}\nrequests.get(1)\ndef eval(x): pass\neval(1)"),
    ("a.py", "import socket, urllib.parse\nsocket.gethostname(), urllib.parse.quote(x)"),
    ("a.py", "open('/etc/hosts'), open('/var/tmp/x', 'w'), open('/usrs/x', 'w')"),
    ("a.sh", "# curl x\necho 'rm $TOKEN ~/.ssh'\ncat <<'END'\nwget $API_KEY\nEND\ncommand -v curl"),
    ("a.sh", 'TOKEN=word\nread -r SECRET\necho "$TOKEN $SECRET"\ngrep "a/.ssh/" notes.txt\ngit status'),
    ("a.js", "// fetch(u)\nconst help = 'eval(x)';\n/token/.exec(s);\nregex.exec(s);\ncache.fetch(k);"),
    ("a.js", "function fetch(k) {}\nfetch(1);\nprocess.env.TEA_TOKEN = 'x';\nprocess.env.MAX_TOKENS;"),
]


def audit_script(workspace, name, text):
    workspace.write_skill(fields="permission_weight: CRITICAL\n")
    workspace.write(f"bread-plan/{name}", text)
    return workspace.audit("--select", "R-16/too-high")


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(("name", "text", "expected"), EVIDENCE + [(*case, []) for case in NO_EVIDENCE])
def test_scan_finds_the_expected_evidence(workspace, name, text, expected, newline):
    [finding] = audit_script(workspace, name, f"{text}\n".replace("\n", "\n" if name.endswith(".sh") else newline))[
        "findings"
    ]
    terms = " and ".join(f"{points} for `{label}` at `{name}:{line}`" for points, label, line in expected)
    total = sum(points for points, _, _ in expected)
    assert finding["message"].partition(" (")[2] == f"{total} points): {terms}".removesuffix(": ")


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.ps1", "Remove-Item x\n", "its language is not supported"),
        ("a.bat", "del x\n", "its language is not supported"),
        ("a.py", "def (:\n", "it has a syntax error"),
        ("a.sh", "if then ((\n", "part of it cannot be parsed"),
        ("a.js", "function ( {\n", "part of it cannot be parsed"),
        ("a.sh", "rm x\n".encode("utf-16"), "it is not UTF-8"),
    ],
)
def test_an_unreadable_script_is_listed_as_not_checked_without_a_finding(workspace, name, text, reason):
    report = audit_script(workspace, name, text)
    assert report["findings"] == []
    assert {
        "path": f"bread-plan/{name}",
        "reason": f"the script's capabilities are unknown because {reason}",
    } in report["not_checked"]


@pytest.mark.parametrize(
    ("categories", "level"),
    [
        ("", "LOW"),
        ("network_access network_access", "LOW"),
        ("network_access file_delete", "MEDIUM"),
        ("sensitive_access file_delete", "MEDIUM"),
        ("sensitive_access subprocess_call", "HIGH"),
        ("sensitive_access critical_write", "HIGH"),
        ("sensitive_access critical_write file_delete", "CRITICAL"),
    ],
)
def test_risk_level_follows_the_evidence_categories(categories, level):
    assert compute_risk_level([Evidence(category, Span("a.py"), "") for category in categories.split()]) == level
