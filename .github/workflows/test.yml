name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: Node ${{ matrix.node }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # The tests that need one of these leave themselves out where it is missing.
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq strace zsh fish
      # The system's bash is from 2007, and its completion cannot quote file names.
      - if: runner.os == 'macOS'
        run: brew install bash fish
      - run: npm ci --ignore-scripts
      - run: npm test
      - run: npm run test:real -- test/real/completion test/real/store-repair test/real/store-encoder
      - run: npm run lint
      - run: npm run typecheck
      - run: npx vitest run --project real test/real/install.test.ts
