# always_run, since pre-commit passes no deleted file: --staged finds the skills that a deletion breaks.
# `--`, since a file name may start with a dash. It is in `args`, so that a user's options replace it.
- id: skillstd
  name: Audit agent skills
  description: Report the findings in the skills that a commit affects.
  entry: skillstd audit --staged
  args: ["--"]
  language: python
  always_run: true
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: skillstd-fix
  name: Fix agent skills
  description: Apply the safe fixes to the skills that a commit affects, and report the remaining findings.
  entry: skillstd fix --staged
  args: ["--"]
  language: python
  always_run: true
  require_serial: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
