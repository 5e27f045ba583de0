# shellcheck shell=bash
# ./dev cluster

readonly CLUSTER_ORDERS=20000
readonly CLUSTER_PATIENCE_TENTHS=600

cluster_folder=
cluster_processes=()

command_cluster() {
  case $* in
    --replicas | --mysql) install_for_cluster ;;
    --mongodb) install_packages redis-tools && install_mongodb ;;
    --kafka) install_kafka ;;
    *) wrong_usage "cluster takes --replicas, --mysql, --mongodb or --kafka" ;;
  esac
  command_build
  # Not under build/, because a socket's path must be short.
  cluster_folder=$(mktemp -d)
  trap stop_cluster EXIT
  trap 'exit 0' INT TERM HUP
  "start_cluster_on_${1#--}" "${ORDERBASE_PORT:-7400}"
  printf '\nLogs are in %s. Ctrl-C stops everything and deletes the data.\n' "$cluster_folder"
  wait
}

start_cluster_on_replicas() {
  local url=http://127.0.0.1:$1 second=http://127.0.0.1:$(($1 + 1)) third=http://127.0.0.1:$(($1 + 2))
  local database=$(($1 + 6)) password port
  password=$(new_password)
  local log=mysql://shop:$password@127.0.0.1:$database/shop
  start_mariadb "$database" "$password"
  for port in "$1" $(($1 + 1)) $(($1 + 2)); do
    start_member "server-$port" Listening "$PROGRAM" serve --listen "127.0.0.1:$port" \
      --data "$cluster_folder/copy-$port" --log "$log"
  done
  local leader=${cluster_processes[2]}
  "$PROGRAM" generate --count "$CLUSTER_ORDERS" --days 30 --server "$url" >&2
  cat <<END

Three servers keep one store through a log in MariaDB, at $url,
$second and $third. Each has the console. The first leads. Kill it,
see another take over, and bring it back:

  curl $second/v1/cluster
  kill -9 $leader
  curl $second/v1/orders -d '{"buyer": "ada", "seller": "shop", "symbol": "GBP", "amount": "12.50"}'
  curl '$third/v1/orders?buyer=ada'
  $PROGRAM serve --listen 127.0.0.1:$1 --data $cluster_folder/copy-$1 --log $log
END
}

start_cluster_on_kafka() {
  local url=http://127.0.0.1:$1 broker=127.0.0.1:$(($1 + 4))
  start_member kafka 'Kafka Server started' scripts/kafka/broker.sh "$cluster_folder/kafka" $(($1 + 4))
  "$PROGRAM" generate --count "$CLUSTER_ORDERS" --days 30 --output - | kcat -P -b "$broker" -t orders
  start_member server Listening "$PROGRAM" serve --listen "127.0.0.1:$1" --data "$cluster_folder/data" \
    --kafka "$broker" --kafka-in orders --kafka-out changes
  cat <<END

A server at $url stores the topic "orders" of the broker $broker, and publishes to
"changes". Its console shows both under System. Try:

  echo '{"buyer": "ada", "seller": "shop", "symbol": "GBP", "amount": "12.50"}' | kcat -P -b $broker -t orders
  kcat -C -b $broker -t changes -o -1 -e
  ./dev example flink $broker changes
  $PROGRAM export --by-month --output $cluster_folder/lake --server $url
  ./dev example spark $cluster_folder/lake --server $url
END
}

start_cluster_on_mysql() {
  local port=$1 url=http://127.0.0.1:$1 password database stores=()
  password=$(new_password)
  for database in $((port + 6)) $((port + 7)); do
    start_mariadb "$database" "$password"
    stores+=(--store "mysql://shop:$password@127.0.0.1:$database/shop")
  done
  start_servers "$port" "two MariaDB servers" "${stores[@]}" --verify-continuously
  cat <<END
  $PROGRAM shards move 0 --to 127.0.0.1:$((port + 7))/shop --server $url
  mariadb --socket=$cluster_folder/mariadb-$((port + 6)).socket shop_0002 -e 'SELECT * FROM ledger LIMIT 5'
END
}

start_cluster_on_mongodb() {
  local store=mongodb://127.0.0.1:$(($1 + 5))/shop
  start_member mongodb 'cluster is ready' /usr/bin/python3 -B scripts/mongodb/mongodb_cluster.py \
    "$cluster_folder" $(($1 + 5)) --wiredTigerCacheSizeGB=0.5
  start_servers "$1" "the MongoDB cluster $store" --store "$store"
  echo "  $PROGRAM serve --listen 127.0.0.1:0 --store ${store%/*}/another"
}

# start_servers PORT WHERE SERVE_FLAG... also starts Redis and a back office, and stores orders.
start_servers() {
  local port=$1 url=http://127.0.0.1:$1 where=$2 password server
  shift 2
  password=$(new_password)
  start_redis $((port + 8)) "$password"
  for server in "$port" $((port + 1)); do
    start_member "server-$server" Listening "$PROGRAM" serve --listen "127.0.0.1:$server" "$@" \
      --redis "redis://:$password@127.0.0.1:$((port + 8))"
  done
  start_member backoffice Listening "$PROGRAM" backoffice --server "$url" \
    --data "$cluster_folder/backoffice" --listen "127.0.0.1:$((port + 2))"
  "$PROGRAM" generate --count "$CLUSTER_ORDERS" --days 30 --server "$url" >&2
  cat <<END

Two servers share a store of 16 shards in $where,
at $url and http://127.0.0.1:$((port + 1)). The back office and the console are at
http://127.0.0.1:$((port + 2))/. Try:

  curl '$url/v1/orders?seller=seller-0&total=true&limit=3'
  $PROGRAM shards list --server $url
  $PROGRAM verify --server $url
END
}

new_password() {
  od -An -N12 -tx1 /dev/urandom | tr -d ' '
}

# start_member NAME WORDS COMMAND... runs it until its log has the words.
start_member() {
  local name=$1 words=$2 log=$cluster_folder/$1.log tenths=0
  shift 2
  say "Starting $name"
  # In a session of its own, so that Ctrl-C reaches only this script, which stops them in order.
  setsid "$@" >"$log" 2>&1 &
  cluster_processes=("$!" "${cluster_processes[@]}")
  until grep -qs "$words" "$log"; do
    if ! kill -0 "$!" 2>/dev/null || ((++tenths > CLUSTER_PATIENCE_TENTHS)); then
      fail "$name did not start. If its port is taken, set ORDERBASE_PORT. $(tail -n 5 "$log")"
    fi
    sleep 0.1
  done
}

start_mariadb() {
  local port=$1 password=$2 folder=$cluster_folder/mariadb-$1
  local options=(--no-defaults "--datadir=$folder" "--tmpdir=$folder" "--user=$(id -un)"
    --skip-name-resolve)
  mariadb-install-db "${options[@]}" --skip-test-db >/dev/null
  echo "GRANT ALL ON \`shop%\`.* TO shop@'127.0.0.1' IDENTIFIED BY '$password';" >"$folder.sql"
  start_member "mariadb-$port" 'ready for connections' /usr/sbin/mariadbd "${options[@]}" \
    --bind-address=127.0.0.1 "--port=$port" "--socket=$folder.socket" "--init-file=$folder.sql"
}

# Debian's redis-tools has the server under another name, and the name decides what it does.
start_redis() {
  ln -s "$(command -v redis-server || command -v redis-check-rdb)" "$cluster_folder/redis-server"
  start_member redis 'Ready to accept' "$cluster_folder/redis-server" --bind 127.0.0.1 \
    --port "$1" --requirepass "$2" --save '' --dir "$cluster_folder" \
    --appendonly yes --appendfsync always
}

stop_cluster() {
  trap '' INT TERM HUP
  local process
  for process in "${cluster_processes[@]}"; do
    if kill "$process" 2>/dev/null; then wait "$process" || true; fi
  done
  rm -rf "$cluster_folder"
}
