# Runs the same questions every week, and fails when the vendor has got worse.
# This file has passed actionlint, and its evalcore commands are tested, but it has not been run on GitHub.
#
# 1. Copy it to .github/workflows/ in a private repository. Whoever can read that can read the sweeps.
# 2. Commit your questions.csv, and add the secrets EXA_API_KEY and OPENAI_API_KEY.
# 3. Set EVALCORE_SOURCE. Keep it at one commit, so that a change in the figures is not evalcore's own.
name: Watch search

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read
  actions: read # to fetch the earlier sweeps

concurrency: watch-search # two runs at once would each keep only their own sweep

env:
  EVALCORE_SOURCE: git+https://YOUR-GIT-HOST/YOUR-COPY/evalcore.git@COMMIT # it is not on PyPI

defaults:
  run:
    shell: bash

jobs:
  watch:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$EVALCORE_SOURCE"

      # An artifact, since a cache that goes unused for a week is deleted.
      - name: Fetch the earlier sweeps
        id: earlier
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir -p sweeps
          ours='select(.workflow_run | .head_repository_id == .repository_id and .head_branch == env.GITHUB_REF_NAME)'
          run_id=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=sweeps" \
            --jq "[.artifacts[] | select(.expired | not) | $ours] | max_by(.created_at) | .workflow_run.id // empty")
          if [ -n "$run_id" ]; then
            gh run download "$run_id" --name sweeps --dir sweeps
          else
            echo "::warning::No earlier sweeps were found, so the history starts with this run."
          fi

      # A second run on the same day finishes that day's sweep, and pays only for what is missing.
      - name: Run this week's sweep
        id: sweep
        timeout-minutes: 60
        env:
          EXA_API_KEY: ${{ secrets.EXA_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: |
          evalcore vendor=exa dataset=file dataset.path=questions.csv max_cost_usd=10 "out=sweeps/$(date -u +%F)"

      - name: Set it against the earlier weeks
        if: ${{ !cancelled() && steps.sweep.outcome != 'skipped' }}
        run: |
          sweeps=(sweeps/*)
          if [ "${#sweeps[@]}" -gt 1 ]; then
            evalcore trend sweeps/* --out trend --fail-on score,latency,errors,cost
          else
            evalcore trend sweeps/* --out trend
          fi

      # Also after a failure, since the sweep was paid for. But never in place of a history that was not fetched.
      - name: Keep the sweeps
        if: ${{ always() && steps.earlier.outcome == 'success' }}
        uses: actions/upload-artifact@v6
        with:
          name: sweeps
          path: sweeps/
          overwrite: true
      - name: Keep the charts
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: trend
          path: trend/
          overwrite: true
