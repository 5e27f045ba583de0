# shellcheck shell=bash
# ./dev lint and ./dev format

readonly RUFF_VERSION=0.17.8
readonly RUFF_FOLDER=build/ruff-$RUFF_VERSION

command_format() {
  install_for_format
  sources '*.h' '*.cpp' | xargs -0 "$(llvm_tool clang-format)" -i
  ruff check --quiet --select I --fix
  ruff format
  format_console
}

# Runs every check, the slow one last, so that one run shows all that is wrong.
command_lint() {
  local check failed=()
  install_for_lint
  install_ruff
  install_node_modules
  # A build folder of its own gives clang-tidy every source, whatever build/release has turned on.
  cmake --preset release -B build/lint -DORDERBASE_TESTS=ON -DORDERBASE_BENCH=ON >/dev/null
  for check in clang-format ruff mypy shellcheck luacheck prettier eslint tsc clang-tidy; do
    say "Checking with $check"
    "check_with_${check/-/_}" || failed+=("$check")
  done
  ((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
}

check_with_clang_format() {
  sources '*.h' '*.cpp' | xargs -0 "$(llvm_tool clang-format)" --dry-run --Werror
}

check_with_ruff() {
  ruff check && ruff format --check
}

check_with_mypy() {
  sources 'scripts/*.py' 'examples/*.py' |
    xargs -0 mypy --strict --no-warn-return-any --ignore-missing-imports --cache-dir=build/mypy
}

check_with_shellcheck() {
  sources dev .ci/run '*.sh' | xargs -0 shellcheck --external-sources
}

check_with_luacheck() {
  sources '*.lua' | xargs -0 luacheck --quiet --std lua51 --max-line-length 100 \
    --read-globals redis KEYS ARGV --
}

check_with_clang_tidy() {
  local status=0
  translation_units | grep -zv '^\(build/lint/\)\?tests/' | tidy .clang-tidy || status=1
  translation_units | grep -z '^\(build/lint/\)\?tests/' | tidy tests/.clang-tidy || status=1
  return "$status"
}

# The build joins sources, and checking them so reads their headers once.
translation_units() {
  jq --join-output --arg root "$(pwd -P)/" '.[].file | ltrimstr($root) + "\u0000"' \
    build/lint/compile_commands.json
}

# The compile commands are GCC's. Without carets, Clang does not count the warnings it hid.
tidy() {
  xargs -0 --max-args=1 --max-procs="$(job_count)" \
    "$(llvm_tool clang-tidy)" -p build/lint --config-file="$1" --quiet \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
    --extra-arg=-Qunused-arguments --extra-arg=-fno-caret-diagnostics
}

# The files that match, committed or not, each followed by a zero byte.
sources() {
  local file
  git ls-files -z --cached --others --exclude-standard -- "$@" |
    while IFS= read -r -d '' file; do
      [[ ! -f $file ]] || printf '%s\0' "$file"
    done
}

# Debian 13 no longer has version 16.
llvm_tool() {
  command -v "$1-16" || command -v "$1-17"
}

ruff() {
  install_ruff
  "$RUFF_FOLDER/bin/ruff" "$@"
}

install_ruff() {
  [[ ! -x $RUFF_FOLDER/bin/ruff ]] || return 0
  say "Installing ruff $RUFF_VERSION from PyPI into $RUFF_FOLDER"
  /usr/bin/python3 -m venv "$RUFF_FOLDER"
  "$RUFF_FOLDER/bin/pip" install --quiet --disable-pip-version-check "ruff==$RUFF_VERSION"
}
