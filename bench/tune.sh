#!/usr/bin/env bash
# usage: tune.sh DICTSTORM TEMPLATE FOLDER. Checks the advice of tune on a server that dictstorm does not load.
# It inspects 100 tenants under sysbench, tunes for three times as many, and then gives the option file to a fresh mysqld
# with 300 tenants. That server must not stall, and its memory is to be set beside the report's.
set -euo pipefail
dictstorm=$(realpath "$1")
template=$(realpath "$2")
lua=$(realpath "$(dirname "$0")/tenants.lua")
mkdir -p "$3"
cd "$3"
load=
clean_up() {
  [[ -z $load ]] || kill "$load" 2>/dev/null || true
  "$dictstorm" sandbox remove server 2>/dev/null || true
}
trap clean_up EXIT

# serve GROWTH [SERVER_OPTIONS...]
serve() {
  socket=$("$dictstorm" sandbox start server --profile bulk --set innodb_stats_persistent=ON)
  "$dictstorm" create -S "$socket" --template "$template" --schemas $((100 * $1)) --schemas-per-tablespace 12 >/dev/null
  "$dictstorm" sandbox stop server
  "$dictstorm" sandbox start server "${@:2}" >/dev/null
  sysbench "$lua" --mysql-socket="$socket" --mysql-user=root --mysql-db=mysql --threads=8 --time=0 --rate=$((300 * $1)) \
    --schemas=100 --growth="$1" --tenant-exponent=0.5 --template run >/dev/null &
  load=$!
}

serve 1
"$dictstorm" inspect -S "$socket" --grow 3 --out prod.json
kill "$load"
"$dictstorm" sandbox stop server
time "$dictstorm" tune --from prod.json --template "$template" --grow 3 --config-out cure.cnf --out tune.json --html tune.html

mapfile -t options < <(sed -n 's/^[a-z]/--set=&/p' cure.cnf)
serve 3 "${options[@]}"
"$dictstorm" watch -S "$socket" --time 5m --quiet --instrument --fail-if 'eviction_stalls>0' --out cured.json
