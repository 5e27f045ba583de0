# shellcheck shell=bash
# Tests, lints and formats the console. Only these need Node: the build takes its files as they are.

readonly CONSOLE_SCRIPTS=(console tests/console eslint.config.js)
readonly CONSOLE_SOURCES=("${CONSOLE_SCRIPTS[@]}" package.json tsconfig.json)
readonly INSTALLED_LOCK_FILE=node_modules/.installed-lock.json

test_console() {
  install_for_browser_tests
  install_node_modules
  say "Running the browser tests"
  node_tool playwright test --config tests/console
}

format_console() {
  install_node_modules
  node_tool prettier --log-level warn --write "${CONSOLE_SOURCES[@]}"
}

check_with_prettier() {
  node_tool prettier --log-level warn --check "${CONSOLE_SOURCES[@]}"
}

check_with_eslint() {
  node_tool eslint --max-warnings 0 "${CONSOLE_SCRIPTS[@]}"
}

check_with_tsc() {
  node_tool tsc
}

node_tool() {
  "node_modules/.bin/$1" "${@:2}"
}

install_node_modules() {
  install_node
  ! cmp --silent package-lock.json "$INSTALLED_LOCK_FILE" || return 0
  say "Installing the console's tools from npm into node_modules"
  npm ci --no-audit --no-fund --no-update-notifier --loglevel=error >&2
  cp package-lock.json "$INSTALLED_LOCK_FILE"
}
