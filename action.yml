name: slotlint
description: Find calls that a Redis Cluster would refuse, and annotate them in the pull request

inputs:
  paths:
    description: Files and folders to report on, one a line
    default: "."
  args:
    description: More arguments for `slotlint check`, split at white space. Quotes and `$` have no meaning
    default: ""

runs:
  using: composite
  steps:
    # hashFiles() sees only the workspace, and a branch or a tag can move.
    - name: Hash slotlint's source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock docs queries src tables -type f | LC_ALL=C sort |
          git hash-object --stdin-paths | git hash-object --stdin)
        echo "key=slotlint-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$hash" >> "$GITHUB_OUTPUT"

    - name: Restore an earlier build
      id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/slotlint
        key: ${{ steps.source.outputs.key }}

    # In the action's folder, the project's own rust-toolchain.toml and .cargo/config.toml do not apply.
    - name: Build slotlint
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --force --path . --root "$RUNNER_TEMP/slotlint"

    # Saved before the check, because a job that fails saves nothing at its end.
    - name: Save the build
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/slotlint
        key: ${{ steps.source.outputs.key }}

    - name: Run slotlint
      shell: bash
      env:
        SLOTLINT_PATHS: ${{ inputs.paths }}
        SLOTLINT_ARGS: ${{ inputs.args }}
      run: |
        echo "$RUNNER_TEMP/slotlint/bin" >> "$GITHUB_PATH"
        read -r -a args <<< "${SLOTLINT_ARGS//$'\n'/ }"
        paths=()
        while read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "$SLOTLINT_PATHS"
        "$RUNNER_TEMP/slotlint/bin/slotlint" check --format github "${args[@]}" -- "${paths[@]}"
