# Copy to .github/workflows/verify.yml. It fails a pull request that breaks, rewrites or loses a test, and names the
# tests that prove the change in the job's summary. It needs no secret.
name: verify
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - name: Install the project and fak
        # Set the variable FAK_PACKAGE to the URL of fak's tarball or of its git repository.
        env: { FAK_PACKAGE: '${{ vars.FAK_PACKAGE }}' }
        run: |
          npm ci
          npm install --global "$FAK_PACKAGE"
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Judge the change
        # A maintainer approves rewritten or removed tests by adding the label `edits-tests`.
        env:
          APPROVED: ${{ contains(github.event.pull_request.labels.*.name, 'edits-tests') }}
        run: >
          fak verify --base "origin/$GITHUB_BASE_REF" --edits-checks="$APPROVED" --allow-unproved --markdown
          >> "$GITHUB_STEP_SUMMARY"
