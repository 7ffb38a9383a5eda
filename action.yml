name: diffmut
description: Breaks the changed lines, runs the tests against each break, and fails unless the change is verified

inputs:
  url:
    description: A release archive to take the program from. Without it, cargo builds this action's own source.
    default: ""
  base:
    description: Compare with the merge base with this revision, and not with the event's base
    default: ""
  budget:
    description: Stop after this long, such as 20m, with the results so far
    default: ""
  shard:
    description: Judge only this share, such as 2/4, and leave its evidence for a later job to merge
    default: ""
  merge:
    description: Run nothing, and join the shards that are in this folder
    default: ""
  working-directory:
    description: A folder in the checkout to judge
    default: .

outputs:
  verdict:
    description: pass, fail or incomplete. A shard has none.
    value: ${{ steps.judge.outputs.verdict }}
  evidence:
    description: The file that holds a shard's evidence
    value: ${{ steps.judge.outputs.evidence }}
  reports:
    description: The folder that holds the reports, in every format
    value: ${{ steps.judge.outputs.reports }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.url == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" key'
    - if: inputs.url == ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/diffmut/bin
        key: diffmut-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - id: judge
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_URL: ${{ inputs.url }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" judge'
