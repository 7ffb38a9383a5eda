# diffmut init wrote this file, and replaces it. Delete this line to keep your own edits.
<%- if jobs.shards == 1 %>
# `diffmut init github --shards 4` spreads the mutants over four machines.
<%- endif %>
<%- macro start() %>
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install diffmut
      <%- if let Some(command) = jobs.install %>
        run: |
          [[ command|indent(10) ]]
      <%- else %>
        env:
          DIFFMUT_URL: ${{ vars.DIFFMUT_URL }}
        run: |
          mkdir -p "$RUNNER_TEMP/bin"
          curl -fsSL "${DIFFMUT_URL:?set this repository variable to the URL of a diffmut release archive}" |
            tar -xz -C "$RUNNER_TEMP/bin" diffmut
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      <%- endif %>
<%- endmacro %>
<%- macro prepare() %>
      <%- for setup in jobs.setups %>
      <%- if let Some((action, input)) = setup.action %>
      - uses: [[ action ]]
        with:
          [[ input ]]
      <%- endif %>
      <%- if !setup.commands.is_empty() %>
      - name: Install what the [[ setup.language ]] tests need
        run: |
          [[ setup.commands.join("\n")|indent(10) ]]
      <%- endif %>
      <%- else %>
      # Install what your tests need here.
      <%- endfor %>
<%- endmacro %>
name: diffmut

on:
  pull_request:
  merge_group:
  push:
    branches: [ [[- branch -]] ]

permissions:
  contents: read

jobs:
<%- if jobs.shards > 1 %>
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [<% for number in 1..=jobs.shards %>[[ number ]]<% if !loop.last %>, <% endif %><% endfor %>]
    steps:
      <%- call start() %><% endcall %>
      <%- call prepare() %><% endcall %>
      - name: Judge a share of the mutants
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        # No shard passes alone, so this step only has to leave its evidence.
        run: |
          evidence=$RUNNER_TEMP/diffmut-shard-$SHARD.json
          diffmut --shard "$SHARD/$SHARDS" --format json >"$evidence" || test -s "$evidence"
      - uses: actions/upload-artifact@v7
        with:
          name: diffmut-shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/diffmut-shard-*.json
          overwrite: true

  diffmut:
    needs: shard
    # A required check that is skipped counts as passed.
    if: always()
    runs-on: ubuntu-latest
    steps:
      <%- call start() %><% endcall %>
      - uses: actions/download-artifact@v8
        with:
          pattern: diffmut-shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - name: Join the shards
        run: diffmut merge "$RUNNER_TEMP"/shards/*.json
<%- else %>
  diffmut:
    runs-on: ubuntu-latest
    steps:
      <%- call start() %><% endcall %>
      <%- call prepare() %><% endcall %>
      - name: Judge the change
        run: diffmut
<%- endif %>
      - name: Write the reports
        if: ${{ !cancelled() }}
        run: diffmut report --save
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: diffmut-reports
          path: [[ jobs.in_reports("") ]]
          include-hidden-files: true
          overwrite: true
