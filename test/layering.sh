#!/usr/bin/env bash
# A module includes only itself and those declared above it in src/CMakeLists.txt, and only mysql includes mysql.h.
set -euo pipefail
cd "$(dirname "$0")/.."

allowed=
status=0
while read -r module; do
  allowed+="${allowed:+|}$module"
  if grep -rnE '#include "dictstorm/' "src/$module" "include/dictstorm/$module" | grep -vE "\"dictstorm/($allowed)/"; then
    status=1
  fi
done < <(sed -nE 's/^add_module\(([a-z]+).*/\1/p' src/CMakeLists.txt)
if grep -rn '<mysql/' src include | grep -vE '^(src|include/dictstorm)/mysql/'; then status=1; fi
exit $status
