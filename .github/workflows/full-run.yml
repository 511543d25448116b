name: Full run

# Every arena, framework and profile, in shards. On its schedule it covers every wire too.
on:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:
  workflow_call:
    inputs:
      default-wires:
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v3
      - name: Run
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          WIRES: ${{ !inputs.default-wires && '--wire=all' || '' }}
        # Failures are results here. The merge reports them, any error, and a run that judged nothing.
        run: >-
          python -m arena run -f all -a all --profile all ${WIRES:+"$WIRES"} --shard "$SHARD" --out run
          || test -s run/trials.jsonl
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: run

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      # Status 1 is a failure that expected.json lacks, which the summary lists.
      - run: python -m arena merge shards/* --out run || test $? -eq 1
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: full-run
          path: run
