name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # The expected errors in ui-tests have this version's wording.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  script:
    name: ${{ matrix.script }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # A break is allowed if the changelog names it, which a reviewer has to judge.
    continue-on-error: ${{ matrix.script == 'check-api' }}
    strategy:
      fail-fast: false
      matrix:
        script: [lint, test, try-packages, try-released, check-api]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
      - run: scripts/${{ matrix.script }}

  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: source scripts/tools && need_deny && cargo-deny --locked check advisories
