# shellcheck shell=bash
# Installs conda-forge environments under .deps/. Sourced by ./dev, which sets $deps.
: "${deps:?}"

# Prints the path of a conda tool, fetching micromamba through py-rattler where the machine has none.
conda_tool() {
  local tool
  for tool in micromamba mamba conda "$deps/micromamba/bin/micromamba"; do
    if command -v "$tool"; then return; fi
  done
  echo "dev: no conda tool on PATH; fetching micromamba" >&2
  if ! { python3 -m venv "$deps/rattler" && "$deps/rattler/bin/pip" install --quiet py-rattler; } >&2; then
    echo "dev: install micromamba, mamba or conda, or python3 with venv and pip, then run this again" >&2
    return 3
  fi
  RATTLER_CACHE_DIR="$deps/rattler/cache" "$deps/rattler/bin/python" - "$deps/micromamba" >&2 <<'PYTHON' || return 3
import asyncio, os, sys
import rattler

async def fetch(prefix: str) -> None:
    records = await rattler.solve(["conda-forge"], ["micromamba"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)

asyncio.run(fetch(sys.argv[1]))
os._exit(0)  # rattler's threads can crash the interpreter's teardown
PYTHON
  echo "$deps/micromamba/bin/micromamba"
}

# ensure_environment PREFIX PACKAGE...: does nothing when PREFIX already holds exactly these packages.
ensure_environment() {
  local prefix=$1 tool
  shift
  if [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$prefix $*" ]]; then return; fi
  mkdir -p "$deps"
  tool=$(conda_tool)
  echo "dev: installing packages into $prefix" >&2
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$deps/mamba} \
    "$tool" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  echo "$prefix $*" >"$prefix/.packages"
}
