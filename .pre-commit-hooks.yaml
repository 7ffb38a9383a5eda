- id: diffmut
  name: diffmut
  description: Before a push, break the changed lines and check that the tests notice. Builds diffmut with cargo.
  entry: diffmut pre-push
  language: rust
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0

- id: diffmut-system
  name: diffmut
  description: The same, with the diffmut that is on PATH.
  entry: diffmut pre-push
  language: system
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-push]
  minimum_pre_commit_version: 3.2.0
