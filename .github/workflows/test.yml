name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ubuntu:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: ['20.19', '24']
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: '${{ matrix.node }}', cache: npm }
      # The tests also start Codex's own bubblewrap and copies of the system's, which no AppArmor profile covers.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-node@v4
        with: { node-version: '22', cache: npm }
      - run: brew install git-lfs tmux
      - run: npm ci && npm run build
      # Each step runs whatever the one before it found, so that one push shows all that is wrong.
      - name: The demo, under Seatbelt
        run: npm run demo
      - name: The suite
        if: '!cancelled()'
        run: npx vitest run
