# shellcheck shell=bash
# ./dev fuzz and ./dev soak

readonly FUZZ_PACKAGES=('clang-16|clang-17' 'libclang-rt-16-dev|libclang-rt-17-dev')
# Each target, with the inputs that it tries in a short run: a few seconds' worth.
readonly FUZZ_RUNS=(decimals=20000 times=30000 cursors=10000 orders=10000 mapping=5000 blocks=30000)

# Without SECONDS for each target, it starts from the seeds alone and makes a fixed number of runs.
command_fuzz() {
  local row target corpus=build/fuzz/corpus limits failed=()
  local -A runs
  [[ $# -le 1 && ${1:-1} =~ ^[1-9][0-9]*$ ]] || wrong_usage "fuzz takes a number of seconds"
  install_packages "${BUILD_PACKAGES[@]}" "${FUZZ_PACKAGES[@]}"
  CXX=$(llvm_tool clang++) configure fuzz
  compile fuzz orderbase-fuzz
  if (($# == 0)); then
    corpus=build/fuzz/short-corpus
    rm -rf "$corpus"
  fi
  build/fuzz/orderbase-fuzz --write-seeds="$corpus"
  for row in "${FUZZ_RUNS[@]}"; do
    target=${row%=*}
    limits=(-seed=1 -runs="${row#*=}")
    (($# == 0)) || limits=(-max_total_time="$1")
    while (($(jobs -pr | wc -l) >= $(job_count))); do sleep 0.2; done
    run_fuzzer "$target" "${limits[@]}" "$corpus/$target" &
    runs[$target]=$!
  done
  for target in "${!runs[@]}"; do wait "${runs[$target]}" || failed+=("$target"); done
  ((${#failed[@]} == 0)) || fail "found faults in: ${failed[*]}"
}

# run_fuzzer TARGET [LIBFUZZER_ARGUMENT...]
run_fuzzer() {
  local target=$1 log=build/fuzz/$1.log
  shift
  say "Fuzzing $target"
  if UBSAN_OPTIONS="print_stacktrace=1 ${UBSAN_OPTIONS:-}" build/fuzz/orderbase-fuzz \
    --target="$target" -max_len=2048 -timeout=60 -artifact_prefix="build/fuzz/$target-" "$@" \
    2>"$log"; then
    awk -v target="$target" '$2 == "DONE" { print target, substr($1, 2), "runs,", $4, "edges" }' "$log"
  else
    grep -v '^#[0-9]' "$log" | tail -n 80 >&2
    return 1
  fi
}

command_soak() {
  local program=soak.py
  install_packages "${BUILD_PACKAGES[@]}" python3
  if [[ ${1:-} == --replicas ]]; then
    program=replica_soak.py
    shift
    install_packages python3-pymongo "${MARIADB_PACKAGES[@]}"
    [[ " $* " == *" mariadb "* || " $* " == *" --help "* ]] || install_mongodb
  elif [[ ${1:--} != -* ]]; then
    set -- --minutes "$@"
  fi
  configure release
  compile release orderbase
  /usr/bin/python3 "tests/soak/$program" "$@"
}
