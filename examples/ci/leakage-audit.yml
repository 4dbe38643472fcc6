# Copy this file to .github/workflows/ in a dataset repository. README.md beside it is the guide.
name: Leakage audit

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  # The folder that holds the tasks.
  TASKS: data
  # Where pip finds seqleak 0.5: a wheel or a folder in this repository, or git+URL@COMMIT.
  SEQLEAK_SOURCE: tools/seqleak-0.6.0-py3-none-any.whl

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Install seqleak
        run: python -m pip install "$SEQLEAK_SOURCE"

      - name: Audit every task
        run: seqleak suite "$TASKS" --out-dir "$RUNNER_TEMP/audits" --fail-on fail

      # The next two steps matter most when the audit has failed.
      - name: Post the summary
        if: ${{ !cancelled() }}
        run: |
          if [ -f "$RUNNER_TEMP/audits/index.md" ]; then
            # The cards are in the artifact, so links to them would lead nowhere from here.
            sed -E 's/^\| \[(.*)\]\([^()]*\.html\)/| \1/' "$RUNNER_TEMP/audits/index.md" >> "$GITHUB_STEP_SUMMARY"
          fi

      - name: Upload the cards
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: leakage-audit
          path: ${{ runner.temp }}/audits
