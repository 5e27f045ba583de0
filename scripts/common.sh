# shellcheck shell=bash
# Messages and CMake, for ./dev. Progress goes to standard error, so that results can be piped.

# shellcheck disable=SC2034 # the other scripts use it
readonly PROGRAM=build/release/orderbase
# The largest translation units take about this much to compile or to lint.
readonly KIB_A_JOB=$((1500 * 1024))

say() {
  printf '==> %s\n' "$*" >&2
}

fail() {
  printf 'dev: %s\n' "$*" >&2
  exit 1
}

wrong_usage() {
  printf 'dev: %s; see ./dev help\n' "$*" >&2
  exit 2
}

# What is free on the machine, or a container's limit if that is less.
usable_memory_kib() {
  local free limit
  free=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < free)); then free=$((limit / 1024)); fi
  echo "$free"
}

# One a core, as far as memory allows.
job_count() {
  local cores fitting
  cores=$(nproc)
  fitting=$(($(usable_memory_kib) / KIB_A_JOB))
  echo "${JOBS:-$((fitting < 1 ? 1 : fitting < cores ? fitting : cores))}"
}

# configure PRESET [CMAKE_OPTION...]
# A new build folder starts without the tests, whose libraries may not be installed. An option
# that a command has turned on stays on.
configure() {
  local preset=$1
  shift
  [[ -f build/$preset/build.ninja ]] || set -- -DORDERBASE_TESTS=OFF "$@"
  cmake --preset "$preset" --log-level=WARNING "$@" >/dev/null
}

# compile PRESET [TARGET...]
compile() {
  local preset=$1
  shift
  say "Building ($preset)"
  cmake --build --preset "$preset" --parallel "$(job_count)" --target "${@:-all}" >&2
}
