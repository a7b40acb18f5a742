#!/usr/bin/env bash
# usage: shell_loop.sh SOCKET SCHEMAS TABLES. The articles' method: a loop for each schema, a client for each table.
set -euo pipefail
client=(mysql --no-defaults -uroot -S "$1")
columns="id INT NOT NULL AUTO_INCREMENT, k INT NOT NULL DEFAULT 0, c CHAR(120) NOT NULL DEFAULT '',
  pad CHAR(60) NOT NULL DEFAULT '', PRIMARY KEY (id), KEY k (k)"
for schema in $(seq "$2"); do
  "${client[@]}" -e "CREATE DATABASE loop_$schema"
  for table in $(seq "$3"); do
    "${client[@]}" -e "CREATE TABLE loop_$schema.t$table ($columns)"
  done &
done
wait
