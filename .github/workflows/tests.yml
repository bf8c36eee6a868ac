name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    name: ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        python: ["3.11", "3.12", "3.13", "3.14", "3.14t", "3.15", "3.15t"]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install the packages that the tests use
        run: |
          python -m pip install 'pip>=25.1'
          python -m pip install --group test
          # These have no wheels for some platforms, and the tests can do without them.
          for group in oracles orjson tables integrations; do
            python -m pip install --only-binary :all: --group "$group" ||
              echo "::warning::The tests that need the dependency group $group are skipped."
          done
      - name: Build
        if: runner.os != 'Windows'
        run: python -m pip install --verbose .
      - name: Build with clang-cl
        if: runner.os == 'Windows'
        # Git's bash has a `link` of its own, which would hide the linker.
        shell: pwsh
        env:
          CC: clang-cl
        run: python -m pip install --verbose -Csetup-args=--vsenv .
      - name: Test
        # The public test files are not in the repository. Under CI=true, the tests that read them
        # would fail. Here they are skipped, and the summary lists them.
        # The workers must collect the same tests in the same order, so they share a seed for hashes.
        run: CI=false PYTHONHASHSEED=$GITHUB_RUN_NUMBER python -m pytest -n auto --dist worksteal
