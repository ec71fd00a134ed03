name: autoresearch-nb compare
description: Fail a pull request that is shown to be slower, and write a table to the job's summary.
inputs:
  campaign:
    description: A committed folder that `autoresearch-nb share` wrote.
    default: ""
  command:
    description: The benchmark, if there is no campaign.
    default: ""
  arguments:
    description: More flags for `compare`, quoted as in a shell, such as --workload '*' or --no-test-cases.
    default: ""
  fail-on-loss:
    description: The loss, in percent, above which the job fails. Empty never fails for a loss.
    default: "2"
  base:
    description: The commit or branch to compare with. By default, what the change was made on.
    default: ""
  python:
    description: A Python of 3.11 or later, for the tool itself.
    default: python3
runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/autoresearch-nb"
        "$RUNNER_TEMP/autoresearch-nb/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Fetch the base
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        # A shallow clone hides parents from `git log`, but the commit itself still names them.
        read -r first second _ <<<"$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | xargs)"
        base=${BASE:-$EVENT_BASE}
        if [ -z "$BASE" ]; then
          # GitHub's trial merge can be newer than the event, and a new branch has nothing before it.
          if [ -n "$second" ] && [ "$second" = "$EVENT_HEAD" ] || [ -z "${base//0/}" ]; then base=$first; fi
        fi
        if ! commit=$(git rev-parse -q --verify --end-of-options "$base^{commit}"); then
          depth=()
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then depth=(--depth=1); fi
          git fetch -q --no-tags "${depth[@]}" --end-of-options origin "$base"
          commit=$(git rev-parse 'FETCH_HEAD^{commit}')
        fi
        # The gate holds a branch to where it began, so fetch history until that shows.
        for depth in 50 500 5000 2147483647; do
          if [ "$commit" = "$first" ] || git merge-base "$commit" HEAD >/dev/null; then break; fi
          git fetch -q --no-tags --depth="$depth" --end-of-options origin "$commit" "$(git rev-parse HEAD)" || break
        done
        echo "$commit" >"$RUNNER_TEMP/autoresearch-nb-base"
    - name: Compare
      shell: bash
      env:
        CAMPAIGN: ${{ inputs.campaign }}
        COMMAND: ${{ inputs.command }}
        ARGUMENTS: ${{ inputs.arguments }}
        LOSS: ${{ inputs.fail-on-loss }}
      run: |
        flags=(--markdown "$GITHUB_STEP_SUMMARY")
        if [ -n "$CAMPAIGN" ]; then flags+=(--campaign "$CAMPAIGN"); fi
        if [ -n "$COMMAND" ]; then flags+=(--command "$COMMAND"); fi
        if [ -n "$LOSS" ]; then flags+=(--fail-on-loss "$LOSS"); fi
        # Split as a shell would, but with nothing expanded.
        "$RUNNER_TEMP/autoresearch-nb/bin/python" -P -c '
        import os, shlex, sys
        words = [*sys.argv[1:], *shlex.split(os.environ["ARGUMENTS"])]
        os.execv(sys.executable, [sys.executable, "-P", "-m", "autoresearch_nb", "compare", *words])
        ' "$(cat "$RUNNER_TEMP/autoresearch-nb-base")" HEAD "${flags[@]}"
