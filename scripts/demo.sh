# shellcheck shell=bash
# ./dev demo

readonly DEMO_ORDERS=100000
readonly DEMO_DAYS=45
readonly DEMO_LIVE_ORDERS=1000000
readonly DEFAULT_ADDRESS=127.0.0.1:7400

demo_program=
demo_folder=
demo_server=
demo_shop=
demo_url=

command_demo() {
  install_for_demo
  command_build
  # shellcheck disable=SC2153 # common.sh sets it
  run_demo "$PWD/$PROGRAM" build "$DEMO_ORDERS"
}

# run_demo PROGRAM FOLDER ORDERS needs nothing of the checkout, so it also tests an installation.
run_demo() {
  local orders=$3
  demo_program=$1
  demo_folder=$(mktemp -d "$2/demo.XXXXXX")
  trap stop_demo EXIT
  trap 'exit 0' INT TERM HUP

  start_demo_server "${ORDERBASE_LISTEN:-$DEFAULT_ADDRESS}"
  say "Generating $orders orders"
  "$demo_program" generate --count "$orders" --days "$DEMO_DAYS" --server "$demo_url" >&2
  "$demo_program" generate --count "$DEMO_LIVE_ORDERS" --seed 2 --rate 1 --server "$demo_url" >&2 &
  demo_shop=$!
  wait_for_the_back_office
  print_requests_to_try "$orders"
  wait "$demo_server" || fail "the server failed: $(tail -n 5 "$demo_folder/log")"
}

start_demo_server() {
  local line
  mkfifo "$demo_folder/ready"
  "$demo_program" serve --data "$demo_folder/data" --listen "$1" --memory 1GiB \
    >"$demo_folder/ready" 2>"$demo_folder/log" &
  demo_server=$!
  if ! read -r line <"$demo_folder/ready"; then
    cat "$demo_folder/log" >&2
    fail "no server started on $1. If that port is taken, choose another, or 0 for any:
  ORDERBASE_LISTEN=127.0.0.1:0 ./dev demo"
  fi
  demo_url=${line#Listening on }
}

stop_demo() {
  trap '' INT TERM HUP
  local process
  for process in $demo_shop $demo_server; do
    if kill "$process" 2>/dev/null; then wait "$process" || true; fi
  done
  rm -rf "$demo_folder"
}

ask_demo() {
  curl --silent --show-error --fail --noproxy '*' "$demo_url$1"
}

wait_for_the_back_office() {
  local state=
  until [[ $state == *'"caught_up":true'* ]]; do
    sleep 0.3
    state=$(ask_demo /internal/backoffice)
  done
}

newest_order_id() {
  local page
  page=$(ask_demo '/v1/orders?seller=seller-0&limit=1')
  [[ $page =~ \"id\":\ ?\"([0-9]+)\" ]] || fail "the server lists no orders: $page"
  echo "${BASH_REMATCH[1]}"
}

print_requests_to_try() {
  local id program server_option=
  id=$(newest_order_id)
  printf -v program %q "$demo_program"
  [[ $demo_url == "http://$DEFAULT_ADDRESS" ]] || server_option=" --server $demo_url"
  cat <<END

Orderbase is running at $demo_url with $1 orders and more coming. In another terminal, try:

  # One order, a buyer's latest, and a seller's paid orders with their total
  curl $demo_url/v1/orders/$id
  curl '$demo_url/v1/orders?buyer=buyer-1&limit=3'
  curl '$demo_url/v1/orders?seller=seller-0&status=paid&total=true&limit=3'

  # A new order, which is safe to send twice, and the money that it moved
  curl $demo_url/v1/orders -d '{"ref": "A-1", "buyer": "ada", "seller": "bookshop",
    "symbol": "GBP", "amount": "12.50", "status": "paid"}'
  curl $demo_url/v1/accounts/bookshop/balances

  # A search, and the top sellers
  curl '$demo_url/v1/search?q=copper+kettle&limit=3'
  curl '$demo_url/v1/reports?group_by=seller&symbol=USD&sort=settled&limit=3'

  # A counter, and its last hour by the minute
  curl $demo_url/v1/counters -d '{"increments": [{"name": "views", "member": "home"}]}'
  curl $demo_url/v1/counters/views/series

  # The command line
  $program get $id$server_option
  $program list --seller seller-0 --status paid$server_option
  $program balance seller-0$server_option

The console is at $demo_url/

Ctrl-C stops the server and deletes its data.
END
}
