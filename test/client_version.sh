#!/usr/bin/env bash
# usage: client_version.sh CMAKE. The build refuses a libmysqlclient that was not checked, and says which it found.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd -P)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/mysql"
echo '#define LIBMYSQL_VERSION           "8.4.99"' >"$work/mysql/mysql_version.h"
cat >"$work/check.cmake" <<CMAKE
cmake_minimum_required(VERSION 3.25)
include("$root/cmake/ClientLibraryVersion.cmake")
require_checked_client_library("$work")
CMAKE
if "$1" -P "$work/check.cmake" 2>"$work/log"; then exit 1; fi
grep "libmysqlclient '8.4.99'" "$work/log"
"$1" -DDICTSTORM_UNCHECKED_CLIENT=ON -P "$work/check.cmake"
