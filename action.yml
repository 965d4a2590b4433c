name: fak verify
description: Runs the project's tests with and without a pull request, and names those that prove it and those that it broke or lost.
inputs:
  checks:
    description: Commands that must pass, one on each line. By default those of the base's fak.yaml, or the tests that it has.
    default: ''
  setup:
    description: The command that installs the dependencies, in the sandbox. By default the package manager's own install.
    default: ''
  edits-checks:
    description: Accept tests that the change rewrites or removes.
    default: 'false'
  allow-unproved:
    description: Pass if nothing broke, even though no test shows the change.
    default: 'true'
  comment:
    description: Keep one comment on the pull request up to date.
    default: 'true'
  token:
    description: Fetches the change and writes the comment. The step that runs the change does not have it.
    default: ${{ github.token }}
outputs:
  verdict:
    description: verified, refuted or unverified. Empty if nothing was judged.
    value: ${{ steps.verify.outputs.verdict }}
runs:
  using: composite
  steps:
    - name: Install fak and its sandbox
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'
    - name: Merge the change with its base
      id: change
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
      run: '"$GITHUB_ACTION_PATH/action/merge.sh"'
    - name: Judge the change
      id: verify
      shell: bash
      env:
        BASE: ${{ steps.change.outputs.base }}
        CHANGE: ${{ steps.change.outputs.change }}
        CHECKS: ${{ inputs.checks }}
        SETUP: ${{ inputs.setup }}
        EDITS_CHECKS: ${{ inputs.edits-checks }}
        ALLOW_UNPROVED: ${{ inputs.allow-unproved }}
        GH_TOKEN: ''
        GITHUB_TOKEN: ''
      run: '"$GITHUB_ACTION_PATH/action/verify.sh"'
    - name: Write the comment
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.change.outputs.number != '' }}
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ steps.change.outputs.number }}
      run: '"$GITHUB_ACTION_PATH/action/comment.sh"'
