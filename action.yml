name: Audit agent skills
description: Find defects that stop agent skills from loading or working. Annotates the findings and writes a job summary.
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: Directories or files to audit, one per line. The default is the whole repository.
  changed:
    description: >-
      Audit only the skills affected by changes since this git revision, which the checkout must contain. The default is
      the base of the pull request, which is fetched if necessary. An empty string audits every skill.
    default: ${{ github.event.pull_request.base.sha }}
  plugins:
    description: Plugins to install, one pip requirement per line. The configuration's `plugins` key enables them.
  fail-on:
    description: The lowest severity that fails the step (error, warning, note or never). Overrides the configuration.
  profile:
    description: The set of checks to run (auto, portable or contract). Overrides the configuration.
  hosts:
    description: Hosts that must load each skill, separated by commas or whitespace.
  select:
    description: Run only these rules or checks, separated by commas or whitespace.
  ignore:
    description: Skip these rules or checks, separated by commas or whitespace.
  config:
    description: The configuration file to use.
  notes:
    description: Whether to list notes too (true or false).
    default: "false"
  summary:
    description: Whether to write the job summary (true or false).
    default: "true"
  sarif-file:
    description: Also write SARIF to this file. It ignores `changed`, since code scanning closes alerts missing from the file.

outputs:
  exit-code:
    description: 0 if the audit passed, 1 if findings failed it, 2 if it could not be completed.
    value: ${{ steps.audit.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      name: Install the auditor
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ACTION_PATH: ${{ github.action_path }}
        INPUT_PLUGINS: ${{ inputs.plugins }}
      run: |
        requirements=("$ACTION_PATH")
        while read -r requirement; do
          [ -z "$requirement" ] || requirements+=("$requirement")
        done <<<"${INPUT_PLUGINS//$'\r'/}"

        # Without -I, a venv.py or pip.py in the audited repository would run.
        venv=$(mktemp -d "$RUNNER_TEMP/skillstd.XXXXXX")
        "$PYTHON" -I -m venv "$venv"
        bin="$venv/bin"
        [ -d "$bin" ] || bin="$venv/Scripts"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check -- "${requirements[@]}"
        echo "bin=$bin" >>"$GITHUB_OUTPUT"

    # A pull request can write to the caches that its own runs restore, so those runs use none.
    - id: cache
      if: contains(fromJSON('["push", "schedule", "workflow_dispatch"]'), github.event_name)
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/skillstd-cache
        key: skillstd-${{ runner.os }}-${{ github.job }}-${{ github.sha }}
        restore-keys: skillstd-${{ runner.os }}-${{ github.job }}-

    - id: audit
      name: Audit
      shell: bash
      env:
        BIN: ${{ steps.install.outputs.bin }}
        BASE_COMMIT: ${{ github.event.pull_request.base.sha }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CHANGED: ${{ inputs.changed }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_HOSTS: ${{ inputs.hosts }}
        INPUT_SELECT: ${{ inputs.select }}
        INPUT_IGNORE: ${{ inputs.ignore }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_NOTES: ${{ inputs.notes }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -f
        export XDG_CACHE_HOME="$RUNNER_TEMP/skillstd-cache"
        unset PYTHONPATH # it could contain the audited repository
        trap 'echo "exit-code=$?" >>"$GITHUB_OUTPUT"' EXIT
        for switch in "$INPUT_NOTES" "$INPUT_SUMMARY"; do
          if [ "$switch" != true ] && [ "$switch" != false ]; then
            echo "::error::The inputs notes and summary must be true or false."
            exit 2
          fi
        done

        # The default checkout has depth 1, so it lacks the base of the pull request.
        has_base() { git cat-file -e "$BASE_COMMIT^{commit}" 2>/dev/null; }
        if [ -n "$BASE_COMMIT" ] && [ "$INPUT_CHANGED" = "$BASE_COMMIT" ] && ! has_base; then
          fetch_options=(--quiet --no-tags)
          [ "$(git rev-parse --is-shallow-repository 2>/dev/null)" != true ] || fetch_options+=(--depth=1)
          if ! GIT_TERMINAL_PROMPT=0 git fetch "${fetch_options[@]}" origin "$BASE_COMMIT" 2>/dev/null; then
            echo "::notice::The base of the pull request could not be fetched, so every skill is audited."
            INPUT_CHANGED=
          fi
        fi

        # Each value is joined to its option, and the paths follow `--`, so that no input can be an option.
        arguments=()
        [ -z "$INPUT_FAIL_ON" ] || arguments+=("--fail-on=$INPUT_FAIL_ON")
        [ -z "$INPUT_PROFILE" ] || arguments+=("--profile=$INPUT_PROFILE")
        [ -z "$INPUT_CONFIG" ] || arguments+=("--config=$INPUT_CONFIG")
        [ "$INPUT_NOTES" = false ] || arguments+=(--notes)
        for host in ${INPUT_HOSTS//,/ }; do arguments+=("--host=$host"); done
        for id in ${INPUT_SELECT//,/ }; do arguments+=("--select=$id"); done
        for id in ${INPUT_IGNORE//,/ }; do arguments+=("--ignore=$id"); done
        arguments+=(--)
        while read -r path; do
          [ -z "$path" ] || arguments+=("$path")
        done <<<"${INPUT_PATHS//$'\r'/}"
        gate=("${arguments[@]}")
        [ -z "$INPUT_CHANGED" ] || gate=("--changed=$INPUT_CHANGED" "${gate[@]}")

        # An error message may repeat an input, and the runner executes `::command::` and `##[command]` in the output.
        inert() { { "$@" 2>&1 >&3 | sed -e 's/#\[/# [/g' -e 's/::/: :/g' >&2; } 3>&1; }
        audit() {
          "$BIN/skillstd" audit "$@"
        }
        status=0
        keep_worst() { [ "$1" -le "$status" ] || status=$1; }

        # The reports are kept outside the audited tree until the last audit has finished.
        reports=$(mktemp -d "$RUNNER_TEMP/skillstd.XXXXXX")
        inert audit --format github "${gate[@]}" >"$reports/github" || keep_worst $?
        [ -s "$reports/github" ] || exit 2
        cat "$reports/github"
        if [ "$INPUT_SUMMARY" = true ]; then
          inert audit --format markdown "${gate[@]}" >>"$GITHUB_STEP_SUMMARY" || keep_worst $?
        fi
        if [ -n "$INPUT_SARIF_FILE" ]; then
          # Findings outside the changed skills do not fail the step.
          inert audit --format sarif "${arguments[@]}" >"$reports/sarif" || [ $? = 1 ] || keep_worst 2
          [ -s "$reports/sarif" ] || exit 2
          inert mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")" || exit 2
          # A symlink with that name in the repository is replaced, not followed.
          inert rm -f -- "$INPUT_SARIF_FILE" || exit 2
          inert cp -- "$reports/sarif" "$INPUT_SARIF_FILE" || exit 2
        fi
        exit "$status"
