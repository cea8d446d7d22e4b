name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "20.19"
          cache: npm
      # .ci/run gets Go, ruff, Temporal and a new git from conda-forge, and the rest from apt or Homebrew.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
