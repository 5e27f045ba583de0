#include "api/routes.h"

#include <optional>

#include "api/search_filter.h"

namespace orderbase::api {
namespace {

using enum Role;

constexpr bool kRepeatable = true;

std::vector<Accepted> list_parameters(std::optional<Accepted> extra = {}) {
  std::vector<Accepted> parameters =
      filter_parameters({{"order"}, {"limit"}, {"cursor"}, {"page"}, {"total"}});
  if (extra) parameters.push_back(*extra);
  return parameters;
}

}  // namespace

std::string Route::pattern() const {
  std::string text = path.empty() ? "/" : "";
  for (const std::string_view segment : path) text.append("/").append(segment);
  return text;
}

const std::vector<Route>& routes() {
  static const std::vector<Route> table{
      {"GET", {"v1", "orders", "{id}"}, kRead, get_order},
      {"GET", {"v1", "orders"}, kRead, list_orders, list_parameters()},
      {"POST", {"v1", "orders"}, kWrite, create_order, {{"on_conflict"}}},
      {"POST", {"v1", "orders", "batch"}, kWrite, create_orders, {{"on_conflict"}}},
      {"POST", {"v1", "orders", "restore"}, kAdmin, restore_orders},
      {"GET", {"v1", "orders", "counts"}, kRead, count_orders, list_parameters(Accepted{"by"})},
      {"PATCH", {"v1", "orders", "{id}"}, kWrite, patch_order},
      {"POST", {"v1", "orders", "{id}", "refunds"}, kWrite, refund_order},
      {"POST", {"v1", "orders", "{id}", "erase"}, kAdmin, erase_order},
      {"GET", {"v1", "accounts", "{party}", "balances"}, kRead, list_balances, {{"at"}, {"tz"}}},
      {"GET",
       {"v1", "accounts", "{party}", "entries"},
       kRead,
       list_entries,
       {{"symbol", kRepeatable}, {"from"}, {"to"}, {"tz"}, {"order"}, {"limit"}, {"cursor"}}},
      {"GET", {"v1", "changes"}, kRead, list_changes, {{"cursor"}, {"limit"}, {"wait"}}},
      {"GET",
       {"v1", "search"},
       kRead,
       search_orders,
       search_parameters({{"sort"}, {"order"}, {"limit"}, {"cursor"}, {"page"}, {"total"}})},
      {"GET",
       {"v1", "reports"},
       kRead,
       report_orders,
       search_parameters({{"group_by"}, {"sort"}, {"order"}, {"limit"}})},
      {"GET", {"v1", "export"}, kRead, export_orders, search_parameters({{"format"}, {"order"}})},
      {"POST", {"v1", "counters"}, kWrite, add_increments},
      {"GET", {"v1", "counters"}, kRead, list_counters, {{"limit"}, {"cursor"}}},
      {"GET", {"v1", "counters", "{name}"}, kRead, get_counter, {{"member"}}},
      {"DELETE", {"v1", "counters", "{name}"}, kWrite, delete_counter},
      {"GET",
       {"v1", "counters", "{name}", "series"},
       kRead,
       get_series,
       {{"member"}, {"step"}, {"from"}, {"to"}, {"tz"}}},
      {"GET",
       {"v1", "counters", "{name}", "top"},
       kRead,
       get_top,
       {{"from"}, {"to"}, {"tz"}, {"limit"}}},
      {"GET", {"v1", "boards"}, kRead, list_boards, {{"limit"}, {"cursor"}}},
      {"GET",
       {"v1", "boards", "{board}"},
       kRead,
       get_board,
       {{"by"}, {"order"}, {"offset"}, {"limit"}, {"get", kRepeatable}}},
      {"DELETE", {"v1", "boards", "{board}"}, kWrite, delete_board},
      {"POST", {"v1", "boards", "{board}", "members"}, kWrite, change_members},
      {"GET",
       {"v1", "boards", "{board}", "members", "{member}"},
       kRead,
       get_member,
       {{"by"}, {"order"}, {"get", kRepeatable}}},
      {"DELETE",
       {"v1", "boards", "{board}", "members", "{member}"},
       kWrite,
       delete_member,
       {{"by"}}},
      {"POST", {"v1", "boards", "{board}", "snapshots"}, kWrite, create_snapshot},
      {"GET", {"v1", "imports"}, kRead, list_imports, {{"limit"}, {"cursor"}}},
      {"GET", {"v1", "imports", "{job}"}, kRead, get_import},
      {"PATCH", {"v1", "imports", "{job}"}, kWrite, patch_import},
      {"POST", {"v1", "imports", "{job}", "pause"}, kWrite, pause_import},
      {"POST", {"v1", "imports", "{job}", "resume"}, kWrite, resume_import},
      {"POST", {"v1", "imports", "{job}", "cancel"}, kWrite, cancel_import},
      {"GET", {"v1", "whoami"}, kRead, describe_caller},
      {"GET", {"openapi.json"}, kRead, get_openapi},
      {"GET", {"metrics"}, kRead, report_metrics},
      {"GET", {"healthz"}, kOpen, report_health},
      {"GET", {"readyz"}, kOpen, report_readiness},
      {"GET", {}, kOpen, open_console},
      {"GET", {"console", "{file}"}, kOpen, get_console_file},
      {"GET", {"console", "{folder}", "{file}"}, kOpen, get_console_file},
      {"GET", {"internal", "routes"}, kRead, list_routes},
      {"GET", {"internal", "system"}, kRead, describe_system},
      {"GET", {"internal", "backoffice"}, kRead, describe_office},
      {"GET",
       {"internal", "changes"},
       kRead,
       list_whole_changes,
       {{"cursor"}, {"limit"}, {"wait"}}},
      {"GET", {"internal", "orders"}, kRead, scan_orders, {{"cursor"}, {"limit"}}},
      {"GET", {"internal", "meta"}, kRead, read_meta, {{"prefix"}, {"after"}, {"limit"}}},
      {"POST", {"internal", "meta"}, kWrite, change_meta},
      {"POST", {"internal", "refs"}, kWrite, find_other_buyers},
      {"GET", {"internal", "statuses"}, kRead, list_statuses},
      {"POST",
       {"internal", "verify"},
       kAdmin,
       verify_store,
       {{"incremental"}, {"repair"}, {"rate"}}},
      {"POST", {"internal", "rebuild"}, kAdmin, rebuild_store, {{"party"}}},
      {"POST", {"internal", "settle"}, kWrite, settle_store},
      {"POST", {"internal", "backups"}, kAdmin, begin_backup},
      {"GET", {"internal", "backups", "{backup}", "{file}"}, kAdmin, read_backup, {{"offset"}}},
      {"DELETE", {"internal", "backups", "{backup}"}, kAdmin, end_backup},
      {"GET", {"internal", "shards"}, kRead, list_shards},
      {"POST", {"internal", "shards", "add"}, kAdmin, add_database},
      {"POST", {"internal", "shards", "move"}, kAdmin, move_shard, {{"shard"}, {"to"}}},
  };
  return table;
}

}  // namespace orderbase::api
