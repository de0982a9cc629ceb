name: goalpost verify
description: Check that a pull request breaks no test, and name the tests that it changes and the parts that no test notices.
branding:
  icon: check-circle
  color: green

inputs:
  base:
    description: The branch, tag or commit that the change is meant for.
    default: ${{ github.base_ref }}
  setup:
    description: >-
      A command that installs the dependencies. It runs once for the base and once for the change.
      By default it is chosen by the project's lockfile. The word none turns it off.
    default: ""
  prove:
    description: Fail unless a test fails without the change and passes with it.
    default: "false"
  untested:
    description: Name the parts of the change that no test notices. This never fails the job.
    default: "true"
  args:
    description: More options for goalpost verify. Quotes group words, and nothing is expanded.
    default: ""
  fail-on-changed-tests:
    description: Fail if an existing test was rewritten, weakened or removed.
    default: "false"

runs:
  using: composite
  steps:
    # It is installed in a copy, because this folder may be the very checkout whose files are swapped.
    - name: Install goalpost
      shell: bash
      run: |
        mkdir -p "$RUNNER_TEMP/goalpost-action"
        cd "$RUNNER_TEMP/goalpost-action"
        cp -R "$GITHUB_ACTION_PATH"/{package.json,package-lock.json,src} .
        npm ci --omit=dev --ignore-scripts --engine-strict --no-audit --no-fund --loglevel=error
    - name: Verify the change
      shell: bash
      env:
        GOALPOST_INPUT_BASE: ${{ inputs.base }}
        GOALPOST_INPUT_SETUP: ${{ inputs.setup }}
        GOALPOST_INPUT_PROVE: ${{ inputs.prove }}
        GOALPOST_INPUT_UNTESTED: ${{ inputs.untested }}
        GOALPOST_INPUT_ARGS: ${{ inputs.args }}
        GOALPOST_INPUT_FAIL_ON_CHANGED_TESTS: ${{ inputs.fail-on-changed-tests }}
      run: exec node "$RUNNER_TEMP/goalpost-action/src/cli/goalpost.js" action
