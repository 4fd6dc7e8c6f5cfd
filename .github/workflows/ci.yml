name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    # The runner ships Google Chrome, which is found ahead of chromium. Do not
    # install that: Ubuntu's is a snap, and cannot use a profile under /tmp.
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Allow the user namespaces that Chrome's sandbox needs
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: google-chrome --version
      - run: bash .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the archive is named after the last tag
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: make dist
      - name: Unpack the binary that a user would get
        run: tar -xzf dist/*.tar.gz -C "$RUNNER_TEMP" --strip-components 1
      - name: Try the promises, and launchd
        shell: bash # with pipefail
        run: '"$RUNNER_TEMP/tabwarden" selftest --service | tee "$RUNNER_TEMP/selftest.txt"'
      - name: Show the report on the run's page
        if: ${{ !cancelled() }}
        run: sed 's/^/    /' "$RUNNER_TEMP/selftest.txt" >> "$GITHUB_STEP_SUMMARY"
      - name: Verify the installed bundle's signature
        if: ${{ !cancelled() }}
        run: |
          # With a Chrome that cannot be found, none is left running beside the tests.
          export TABWARDEN_HOME=$RUNNER_TEMP/home
          mkdir "$TABWARDEN_HOME"
          printf '[chrome]\npath = "none"\n' > "$TABWARDEN_HOME/config.toml"
          trap '"$RUNNER_TEMP/tabwarden" uninstall' EXIT
          "$RUNNER_TEMP/tabwarden" install
          codesign --verify --strict --verbose=2 "$HOME/Library/Application Support/tabwarden/tabwarden.app"
      - run: make test
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        with:
          name: tabwarden-macos
          path: dist/*.tar.gz
