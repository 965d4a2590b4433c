# Copy to .github/workflows/verify.yml, and put the repository that holds fak in place of OWNER/fak. It fails a pull
# request that breaks, rewrites or loses a test, and names the tests that prove the change.
name: verify
on:
  # This event takes the workflow from your branch, so a fork cannot rewrite it. Never check out the fork's code here.
  pull_request_target:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: verify-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true
jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: OWNER/fak@main
        with:
          # A maintainer approves rewritten or removed tests with the label `edits-tests`. What is queued has passed that.
          edits-checks: ${{ github.event_name == 'merge_group' || contains(github.event.pull_request.labels.*.name, 'edits-tests') }}
