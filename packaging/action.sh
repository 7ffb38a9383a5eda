#!/usr/bin/env bash
# The steps of action.yml. Inputs arrive as variables, so that none is ever read as shell code.
set -euo pipefail
source_folder=$(cd "$(dirname "$0")/.." && pwd)
home=$RUNNER_TEMP/diffmut

output() {
  echo "$1=$2" >>"$GITHUB_OUTPUT"
}

# A build is good for this source and this C library.
key() {
  cd "$source_folder"
  output key "$({ ldd --version && find . -type f -not -path './.git/*' -exec sha256sum {} + | sort; } | sha256sum | cut -c1-32)"
}

install() {
  mkdir -p "$home/bin"
  if [ -n "$INPUT_URL" ]; then
    curl -fsSL -- "$INPUT_URL" | tar -xz -C "$home/bin" diffmut
  elif [ ! -x "$home/bin/diffmut" ]; then
    # From its own folder, so that the project's toolchain file has no say.
    (cd "$source_folder" && cargo install --locked --path . --root "$home" --target-dir "$home/build")
  fi
  echo "$home/bin" >>"$GITHUB_PATH"
  PATH=$home/bin:$PATH
}

judge() {
  local flags=() code=0 evidence reports
  [ -z "$INPUT_BASE" ] || flags+=("--base=$INPUT_BASE")
  if [ -n "$INPUT_MERGE" ]; then
    flags=(merge "${flags[@]}" -- "$INPUT_MERGE"/*.json)
  elif [ -n "$INPUT_BUDGET" ]; then
    flags+=("--budget=$INPUT_BUDGET")
  fi
  if [ -n "$INPUT_SHARD" ]; then
    evidence=$home/diffmut-shard-${INPUT_SHARD%%/*}.json
    # No shard passes alone, so this step only has to leave its evidence.
    diffmut "--shard=$INPUT_SHARD" --format json "${flags[@]}" >"$evidence" || test -s "$evidence"
    output evidence "$evidence"
    return
  fi
  diffmut "${flags[@]}" || code=$?
  case $code in
    0) output verdict pass ;;
    1) output verdict fail ;;
    *) output verdict incomplete ;;
  esac
  reports=$(diffmut report --save | tail -n 1) || true
  [ -z "$reports" ] || output reports "$(dirname "$reports")"
  return "$code"
}

case $1 in
  key) key ;;
  judge)
    install
    judge
    ;;
esac
