name: Live scorecard

# No pull request starts this, so a fork's code never meets the key.
on:
  workflow_dispatch:
    inputs:
      model:
        description: An OpenAI model in arena/model/prices.toml; leave empty for the default
      max_cost:
        description: The most to spend, in US dollars
        default: "2"
      pull_request:
        description: Offer the scorecard as a pull request
        type: boolean
        default: false
  schedule:
    - cron: "23 5 1 * *"

permissions: {}

concurrency:
  group: live-scorecard

jobs:
  key:
    if: github.event_name == 'workflow_dispatch' || !github.event.repository.fork
    runs-on: ubuntu-latest
    timeout-minutes: 2
    outputs:
      present: ${{ steps.look.outputs.present }}
    steps:
      - id: look
        name: Look for the key
        env:
          PRESENT: ${{ secrets.OPENAI_API_KEY != '' }}
        run: |
          echo "present=$PRESENT" >> "$GITHUB_OUTPUT"
          if [ "$PRESENT" != true ]; then
            echo "::notice::Skipped: add the repository secret OPENAI_API_KEY to get a live scorecard."
          fi

  run:
    needs: key
    if: needs.key.outputs.present == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
    env:
      MODEL: ${{ inputs.model }}
      MAX_COST: ${{ inputs.max_cost || '2' }}
      PLAN: --arena tool_use,structured_output,rag --wire chat
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install the frameworks and estimate the cost, with no key in reach
        run: |
          read -ra plan <<< "$PLAN"
          python -m arena run --mode live ${MODEL:+--model "$MODEL"} "${plan[@]}" \
            --max-cost "$MAX_COST" --max-tokens 20000000 --dry-run
        shell: bash
      - name: Run
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        # Failed trials (1) and trials in error (3) are findings. A run that a cap stopped also
        # ends in 3, and the next step refuses it. No price, or a wrong set-up, ends in 2.
        run: |
          read -ra plan <<< "$PLAN"
          status=0
          python -m arena run --mode live ${MODEL:+--model "$MODEL"} "${plan[@]}" --jobs 4 \
            --max-cost "$MAX_COST" --max-tokens 20000000 --out runs/live || status=$?
          case "$status" in 0 | 1 | 3) ;; *) exit "$status" ;; esac
      - name: Publish
        run: |
          python -m arena publish runs/live --out published
          cat published/*/scorecard.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        with:
          name: results
          path: published
      - name: Keep an unfinished run, which can be resumed
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: unfinished-run
          path: runs/live
          if-no-files-found: ignore

  # The only job that can write has no key and runs no framework.
  offer:
    needs: run
    if: inputs.pull_request
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: results
          path: results
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: live-scorecard-${{ github.run_id }}-${{ github.run_attempt }}
        run: |
          git switch -c "$BRANCH"
          git add results
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit -m "Add a live scorecard"
          git push origin "$BRANCH"
          gh pr create --base "$GITHUB_REF_NAME" --title "Add a live scorecard" \
            --body "From $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
