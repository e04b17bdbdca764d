name: CI
on:
  push: {branches: [main]}
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0} # go install clones this checkout
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod, cache-dependency-path: "**/go.sum"}
      - uses: actions/setup-node@v4
        with: {node-version: 22}
      - name: Let Chromium make its sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run
      - run: make test-release PLATFORMS=linux/amd64
