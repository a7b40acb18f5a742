#!/usr/bin/env bash
# usage: docs.sh BUILD_FOLDER. Runs the manual's ```sh blocks, page by page, with sizes and times cut down.
# Blocks marked ```shell need another machine or many minutes; their dictstorm commands are checked for unknown flags.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd -P)
export PATH=$1:$PATH
work=$(mktemp -d)
clean_up() {
  dictstorm sandbox remove "$work/box" 2>/dev/null || true
  rm -rf "$work"
}
trap clean_up EXIT
cd "$work"
cp "$root/test/samples/install-script.sql" app.sql

blocks() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "${@:2}"; }

for page in "$root/README.md" "$root"/docs/{,reference/}*.md; do
  blocks sh "$page" | sed -E 's/--(time|warmup) [0-9]+[smh]/--\1 1s/g; s/--schemas [0-9]+k?/--schemas 2/; s/--tables [0-9]+/--tables 5/' >script.sh
  [[ -s script.sh ]] || continue
  echo "docs: $page"
  # Pages after the first run take its sandbox and dataset for granted.
  if ! grep -q 'sandbox start' script.sh; then
    SOCKET=$(dictstorm sandbox start box --profile bulk 2>log)
    export SOCKET
    dictstorm create -S "$SOCKET" --schemas 2 --tables 5 >log 2>&1
  fi
  HOME=$work MYSQL_UNIX_PORT=$work/none.sock bash -euxo pipefail script.sh >log 2>&1 || { cat log; exit 1; }
  [[ ! -e box ]] || dictstorm sandbox remove box 2>log
done

while read -r command flags; do
  help=$(dictstorm "$command" --help)
  for flag in $(grep -oE -- ' --[a-z-]+' <<<" $flags" || true); do
    [[ $help == *" $flag"* ]] || { echo "docs: $command has no $flag"; exit 1; }
  done
done < <(blocks shell "$root/README.md" "$root"/docs/{,reference/}*.md | sed -E ':a; /\\$/{N; s/\\\n//; ba}' | sed -nE 's/^(.*[ (])?dictstorm(-mpi)? ([a-z]+.*)/\3/p')
