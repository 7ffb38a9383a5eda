# A tag such as v1.2.3 makes a draft release with a wheel, an npm tarball and an archive for each processor.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        machine: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.machine }}
    # The C library of the build is the oldest that the binary runs with.
    container: rust:1.100-bookworm
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: apt-get update && apt-get install -y --no-install-recommends npm python3-venv
      - run: scripts/package dist
      - name: Check that the binary is the tag's version, and finds the demo's gap
        run: |
          python3 -m venv /opt/trial
          /opt/trial/bin/pip install dist/*.whl
          test "$(/opt/trial/bin/diffmut --version)" = "diffmut ${GITHUB_REF_NAME#v}"
          /opt/trial/bin/diffmut demo
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.machine }}
          path: dist/

  release:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum diffmut-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes diffmut-* SHA256SUMS
