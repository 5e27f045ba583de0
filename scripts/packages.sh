# shellcheck shell=bash
# The Debian packages that each command of ./dev needs. In "a|b" either will do, and the first
# that the system offers is installed: Debian 12's default Boost is too old, and later ones are not.

readonly BUILD_PACKAGES=(
  g++ cmake ninja-build ccache mold pkgconf tzdata
  'libboost1.81-dev|libboost-dev'
  'libboost-json1.81-dev|libboost-json-dev'
  'libboost-url1.81-dev|libboost-url-dev'
  librocksdb-dev libbz2-dev liblz4-dev libsnappy-dev libzstd-dev zlib1g-dev
  libcctz-dev libcli11-dev libexpected-dev libfmt-dev libjemalloc-dev libspdlog-dev
  libtomlplusplus-dev libxxhash-dev libarchive-dev libicu-dev libsqlite3-dev libhiredis-dev
  libmariadb-dev libmongoc-dev libssl-dev librdkafka-dev prometheus-cpp-dev libjs-chart.js
  libcurl4-openssl-dev
)
readonly TEST_LIBRARIES=(libgtest-dev libgmock-dev librapidcheck-dev)
readonly PACKAGING_PACKAGES=(dpkg-dev binutils git)
# The tests of an installation try its parts with the programs that read them.
readonly INSTALLATION_TEST_PACKAGES=(
  systemd strace iproute2 procps man-db bash-completion zsh fish
)
readonly BENCH_LIBRARIES=(libpq-dev)
readonly FORMAT_PACKAGES=(git python3-venv 'clang-format-16|clang-format-17')
readonly LINT_PACKAGES=('clang-tidy-16|clang-tidy-17' shellcheck lua-check mypy jq)
# The -core packages hold the programs without a system service.
readonly MARIADB_PACKAGES=(mariadb-server-core mariadb-client-core)
readonly MYSQL_FOLDER=build/mysql
readonly MONGODB_FOLDER=build/mongodb

package_lists_are_fresh=false

install_for_build() {
  install_packages "${BUILD_PACKAGES[@]}"
}

install_for_demo() {
  install_packages "${BUILD_PACKAGES[@]}" curl
}

install_for_package() {
  install_packages "${BUILD_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}"
}

install_for_tests() {
  install_packages "${BUILD_PACKAGES[@]}" "${TEST_LIBRARIES[@]}" python3-pytest \
    python3-pytest-xdist python3-pymongo python3-venv curl jq zstd \
    redis-tools openssl "${MARIADB_PACKAGES[@]}" "${PACKAGING_PACKAGES[@]}" \
    "${INSTALLATION_TEST_PACKAGES[@]}"
}

install_for_cluster() {
  install_packages "${BUILD_PACKAGES[@]}" "${MARIADB_PACKAGES[@]}" redis-tools
}

# Installing its package would start a Prometheus server.
install_promtool() (
  [[ ! -x build/promtool ]] || return 0
  say "Taking promtool from Debian's prometheus package"
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  chmod a+rwx "$folder" # apt downloads as a user of its own
  refresh_package_lists prometheus
  (cd "$folder" && apt-get download -qq prometheus && dpkg-deb --extract prometheus_*.deb .)
  install -D "$folder/usr/bin/promtool" build/promtool
)

# Only the tests, the benchmark, the examples and ./dev cluster --kafka need Java.
install_java() {
  command -v javac >/dev/null || install_packages default-jdk-headless
  command -v mvn >/dev/null || install_packages maven
}

# copy_jars POM FOLDER fetches what the POM depends on from Maven Central.
copy_jars() {
  install_java
  ! cmp --silent "$1" "$2/pom.xml" || return 0
  say "Fetching the jars of $1 into $2"
  rm -rf "$2"
  mvn --batch-mode --quiet --file "$1" -DoutputDirectory="$PWD/$2" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies >&2
  cp "$1" "$2/pom.xml"
}

install_kafka() {
  install_packages kcat
  copy_jars scripts/kafka/pom.xml build/kafka
}

# install_from_conda_forge PACKAGE FOLDER, for the servers that Debian does not have.
install_from_conda_forge() {
  command -v micromamba >/dev/null || fail "micromamba is needed to install $1 from conda-forge"
  say "Installing $1 from conda-forge into $2"
  micromamba create --yes --quiet --prefix "$PWD/$2" --channel conda-forge "$1" >&2
}

install_mysql() {
  [[ -x $MYSQL_FOLDER/bin/mysqld ]] || install_from_conda_forge 'mysql-server>=8.4' "$MYSQL_FOLDER"
}

install_mongodb() {
  install_packages python3-pymongo
  command -v mongod >/dev/null || [[ -x $MONGODB_FOLDER/bin/mongod ]] ||
    install_from_conda_forge mongodb=8.0 "$MONGODB_FOLDER"
}

# A browser from elsewhere will do, if it is on the PATH or CHROMIUM names it.
install_for_browser_tests() {
  command -v "${CHROMIUM:-chromium}" >/dev/null || install_packages chromium fonts-dejavu-core
}

# NodeSource's nodejs includes npm, and conflicts with Debian's package of it.
install_node() {
  command -v node >/dev/null || install_packages nodejs
  command -v npm >/dev/null || install_packages npm
}

install_for_format() {
  install_packages "${FORMAT_PACKAGES[@]}"
}

install_for_lint() {
  install_packages "${BUILD_PACKAGES[@]}" "${TEST_LIBRARIES[@]}" "${BENCH_LIBRARIES[@]}" \
    "${FORMAT_PACKAGES[@]}" "${LINT_PACKAGES[@]}"
}

install_for_bench() {
  install_packages "${BUILD_PACKAGES[@]}" "${BENCH_LIBRARIES[@]}" "${MARIADB_PACKAGES[@]}" \
    redis-tools
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || install_postgresql
}

# Debian's package creates a cluster and starts it at every boot, unless it is told not to.
install_postgresql() (
  folder=/etc/postgresql-common/createcluster.d
  say "PostgreSQL will be installed without a system-wide cluster"
  install_packages postgresql-common
  as_root mkdir -p "$folder"
  trap 'as_root rm -f "$folder/orderbase.conf"' EXIT
  echo 'create_main_cluster = false' | as_root tee "$folder/orderbase.conf" >/dev/null
  install_packages postgresql
)

install_packages() {
  local choices missing=() names=()
  if ! command -v apt-get >/dev/null; then
    say "No apt-get here: assuming that what scripts/packages.sh lists is installed"
    return
  fi
  for choices in "$@"; do is_installed "$choices" || missing+=("$choices"); done
  ((${#missing[@]} > 0)) || return 0

  refresh_package_lists "${missing[@]%%|*}"
  for choices in "${missing[@]}"; do names+=("$(first_on_offer "$choices")"); done
  say "Installing ${names[*]}"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends --no-remove "${names[@]}" >&2
}

refresh_package_lists() {
  if $package_lists_are_fresh; then return; fi
  say "Missing packages: $*"
  ((EUID == 0)) || command -v sudo >/dev/null ||
    fail "there is no sudo; install those as root with apt-get, then run this again"
  # One unreachable source should not stop an install from the others.
  as_root apt-get update -qq >&2 || say "apt-get update failed; trying with the lists at hand"
  package_lists_are_fresh=true
}

is_installed() {
  local name
  for name in ${1//|/ }; do
    is_too_old "$name" && continue
    [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$name" 2>/dev/null) =~ (^| )installed ]] &&
      return
  done
  return 1
}

is_too_old() {
  [[ $1 == libboost* ]] &&
    dpkg --compare-versions "$(dpkg-query --show --showformat='${Version}' "$1" 2>/dev/null)" lt 1.81
}

first_on_offer() {
  local name
  for name in ${1//|/ }; do
    if [[ $(LC_ALL=C apt-cache policy "$name") =~ Candidate:\ [0-9] ]]; then
      echo "$name"
      return
    fi
  done
  fail "this system offers no package ${1//|/ or }"
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}
