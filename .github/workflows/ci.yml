name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  lint:
    runs-on: ubuntu-latest
    outputs:
      frameworks: ${{ steps.folders.outputs.names }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v3
      - run: python tests/run.py lint
      - run: python tests/run.py types core
      - id: folders
        run: |
          names=$(find frameworks -name framework.toml | cut -d/ -f2 | sort | jq -Rnc '[inputs]')
          echo "names=$names" >> "$GITHUB_OUTPUT"

  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python tests/run.py tests -n auto -m "not frameworks"

  mock-smoke:
    needs: lint
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        framework: ${{ fromJSON(needs.lint.outputs.frameworks) }}
    env:
      FRAMEWORK: ${{ matrix.framework }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - if: matrix.framework == 'letta' || matrix.framework == 'vercel_ai'
        uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache@v5
        with:
          path: ~/.cache/arena
          # A variant's locks are in another folder, so one with none of its own follows them all.
          key: arena-${{ matrix.framework }}-${{ hashFiles(format('frameworks/{0}/*.txt', matrix.framework)) || hashFiles('frameworks/*/*requirements*.txt') }}-${{ hashFiles('tests/requirements.txt') }}
      - run: python tests/run.py types "$FRAMEWORK"
      - run: python tests/run.py tests tests/frameworks -k "$FRAMEWORK and not smoke"
      - name: Every arena, against expected.json
        run: python -m arena run -f "$FRAMEWORK" -a all --profile stock,tuned --strict --out run
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: run-${{ matrix.framework }}
          path: run
