#!/usr/bin/env bash
# usage: canary.sh DICTSTORM MYSQLD...
# Makes each server free a full cache while `watch` looks on, and sets the canary's timing beside the server's own.
set -euo pipefail
program=$1
shift
folder=$(mktemp -d)
clean_up() {
  "$program" sandbox remove "$folder/box" 2>/dev/null || true
  rm -rf "$folder"
}
trap clean_up EXIT

status=0
printf '\n| Server | The canary | The server'"'"'s counter | Cause |\n|---|---|---|---|\n'
for mysqld in "$@"; do
  socket=$("$program" sandbox start "$folder/box" --profile bulk --mysqld "$mysqld" --set table_definition_cache=100000 \
    --set innodb_page_size=4k --set innodb_file_per_table=OFF 2>/dev/null)
  "$program" create --no-defaults -S "$socket" --schemas 40 --tables 1000 --layout system --connections 4 \
    --columns 'id INT AUTO_INCREMENT PRIMARY KEY' >"$folder/log" 2>&1
  "$program" watch --no-defaults -S "$socket" --time 10s --instrument --out "$folder/result.json" >"$folder/log" 2>&1 &
  sleep 2
  mysql --no-defaults -u root -S "$socket" -e 'SET GLOBAL table_definition_cache=400'
  wait $!
  "$program" sandbox remove "$folder/box" 2>/dev/null
  node - "$folder/result.json" <<'JS' || status=1
const result = require(process.argv[2]);
const stall = result.stalls.reduce((longest, next) => (next.duration_s > longest.duration_s ? next : longest), { duration_s: 0, cause: "none" });
const counted = result.server.counters.innodb_dict_lru_usec / 1e6;
const ms = (seconds) => `${Math.round(seconds * 1000)} ms`;
console.log(`| ${result.server.version.split("-").slice(0, 2).join(" ")} | ${ms(stall.duration_s)} | ${ms(counted)} | ${stall.cause} |`);
// A pass under 200 ms can be missed. Only MariaDB's may be that short, or the check would prove nothing.
const isExcused = counted < 0.2 && result.server.version.includes("MariaDB");
process.exit(isExcused || (counted >= 0.2 && Math.abs(stall.duration_s - counted) <= 0.05) ? 0 : 1);
JS
done
((status == 0))
