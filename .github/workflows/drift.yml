name: Drift

# Each framework's newest release against its lock. A job fails if a verdict changed or the
# adapter no longer drives it; other changes go to the summary.
on:
  schedule:
    - cron: "41 4 * * 2"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      frameworks: ${{ steps.folders.outputs.names }}
    steps:
      - uses: actions/checkout@v7
      - id: folders
        run: |
          names=$(grep -lE '^(package|variant_of) = ' frameworks/*/framework.toml | cut -d/ -f2 | jq -Rnc '[inputs]')
          echo "names=$names" >> "$GITHUB_OUTPUT"

  latest:
    needs: list
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        framework: ${{ fromJSON(needs.list.outputs.frameworks) }}
    env:
      FRAMEWORK: ${{ matrix.framework }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - if: matrix.framework == 'letta' || matrix.framework == 'vercel_ai'
        uses: mamba-org/setup-micromamba@v3
      - name: Run the locked and the latest version
        # A failure that expected.json lacks is status 1, and is left to the comparison.
        run: >-
          python -m arena run -f "$FRAMEWORK,$FRAMEWORK@latest" -a all --profile all --out run
          || test $? -eq 1
      - name: Compare them
        if: ${{ !cancelled() && hashFiles('run/run.json') != '' }}
        run: |
          locked=$(jq -r '.frameworks[0].version' run/run.json)
          latest=$(jq -r '.frameworks[-1].version' run/run.json)
          python -m arena diff "run@$locked" "run@$latest" --format json > drift.json || test $? -eq 1
          jq -e 'all(.comparisons[].changes[]; .aspect != "verdict")' drift.json
      - name: Hand paused and killed runs from the locked version to the latest
        if: ${{ !cancelled() && hashFiles('run/run.json') != '' && matrix.framework != 'letta' }}
        run: |
          locked=$(jq -r '.frameworks[0].version' run/run.json)
          latest=$(jq -r '.frameworks[-1].version' run/run.json)
          test "$locked" = "$latest" || python -m arena run -f "$FRAMEWORK@$latest" \
            --upgrade-from "$locked" -a human_in_the_loop,durable_state --out handover
      - name: Search the latest version with a fresh seed
        if: ${{ !cancelled() }}
        # A new cause is status 1 and goes to the summary. It fails the job only if the lock lacks it.
        run: |
          python -m arena explore -f "$FRAMEWORK@latest" --seed "$GITHUB_RUN_ID" --trials 300 --out search \
            || test $? -eq 1
          test -d search/found || exit 0
          python -m arena run -f "$FRAMEWORK,$FRAMEWORK@latest" -a search/found --profile all --out again \
            || test $? -eq 1
          locked=$(jq -r '.frameworks[0].version' again/run.json)
          latest=$(jq -r '.frameworks[-1].version' again/run.json)
          python -m arena diff "again@$locked" "again@$latest" --format json > found.json || test $? -eq 1
          jq -e 'all(.comparisons[].changes[]; .aspect != "verdict")' found.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: drift-${{ matrix.framework }}
          path: |
            run
            drift.json
            handover
            search
            again
