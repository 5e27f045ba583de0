// The route table: the one place that gives a route's method, path, role and parameters. Dispatch,
// the metrics' labels, /openapi.json and the table in docs/api.md all come from it.
//
// To add a route, write its handler in handlers/, declare it in handlers/handlers.h and add a row
// here. New schemas and parameters that the row names go in openapi_base.json. After its role, a
// row may say what a follower does with it; request/route.h has the choices and the default.

#include <optional>

#include "api/handlers/handlers.h"
#include "api/router.h"

namespace orderbase::api {
namespace {

using enum OnFollower;
using enum Role;

constexpr bool kRepeatable = true;

std::vector<ParameterSpec> list_parameters(std::optional<ParameterSpec> first = {}) {
  std::vector<ParameterSpec> parameters =
      filter_parameters({{"order"}, {"limit"}, {"cursor"}, {"page"}, {"total"}});
  if (first) parameters.insert(parameters.begin(), *first);
  return parameters;
}

}  // namespace

const std::vector<Route>& route_table() {
  // clang-format off
  static const std::vector<Route> table{
      // Orders.
      {"GET", "/v1/orders/{id}", kRead, get_order, {},
       {.id = "get_order", .tag = "orders", .summary = "Read an order",
        .replies = {{200, "Order", "The order."}}, .errors = {404}}},
      {"GET", "/v1/orders", kRead, list_orders, list_parameters(),
       {.id = "list_orders", .tag = "orders", .summary = "List orders",
        .description = "Needs one of `buyer`, `seller`, `party`, `ref` and `tag`. Sorted by "
                       "`created_at`, then id.",
        .replies = {{200, "OrderPage", "A page of orders."}}}},
      {"POST", "/v1/orders", kWrite, create_order, {{"on_conflict"}},
       {.id = "create_order", .tag = "orders", .summary = "Create an order",
        .description = "A repeat of the request that used a `ref` changes nothing. Another "
                       "request with that `ref` gets `ref_conflict`.",
        .body = "NewOrder",
        .replies = {{200, "Order", "The order of that `ref`, as it is now."},
                    {201, "Order", "The new order."}},
        .errors = {409}}},
      {"POST", "/v1/orders/batch", kWrite, create_orders, {{"on_conflict"}},
       {.id = "create_orders", .tag = "orders",
        .summary = "Create, mirror, change or refund many orders",
        .description = "One bad entry does not stop the others, unless the batch is atomic.",
        .body = "Batch", .replies = {{200, "BatchResults", "What became of each entry."}},
        .errors = {404, 409}}},
      {"POST", "/v1/orders/restore", kAdmin, restore_orders, {},
       {.id = "restore_orders", .tag = "orders", .summary = "Restore exported orders",
        .description = "Keeps their ids, histories and refunds.", .body = "Restoration",
        .replies = {{200, "BatchResults", "What became of each order."}}, .errors = {409}}},
      {"GET", "/v1/orders/counts", kRead, count_orders, list_parameters(ParameterSpec{"by"}),
       {.id = "count_orders", .tag = "orders", .summary = "Count a list's orders",
        .description = "Takes a list's query, and counts the matches on all its pages.",
        .replies = {{200, "Counts", "A count for each value that occurs."}}}},
      {"PATCH", "/v1/orders/{id}", kWrite, patch_order, {},
       {.id = "patch_order", .tag = "orders", .summary = "Change an order",
        .description = "A patch that changes nothing makes no version.", .body = "OrderPatch",
        .replies = {{200, "Order", "The order as it is now."}}, .errors = {404, 409}}},
      {"POST", "/v1/orders/{id}/refunds", kWrite, refund_order, {},
       {.id = "refund_order", .tag = "orders", .summary = "Refund an order",
        .description = "Refunding all that is left makes the order `refunded`.",
        .body = "NewRefund",
        .replies = {{200, "Order", "The order, which already had this refund."},
                    {201, "Order", "The order, with the new refund."}},
        .errors = {404, 409}}},
      {"POST", "/v1/orders/{id}/erase", kAdmin, erase_order, {},
       {.id = "erase_order", .tag = "orders", .summary = "Erase an order's details",
        .description = "Removes its own and its items' `detail` and its refunds' reasons, from "
                       "earlier versions too.",
        .body = "Erasure", .is_body_optional = true,
        .replies = {{200, "Order", "The order, with only the details that were kept."}},
        .errors = {404, 409}}},

      // Accounts.
      {"GET", "/v1/accounts", kRead, list_accounts,
       {{"prefix"}, {"symbol", kRepeatable}, {"at"}, {"tz"}, {"limit"}, {"cursor"}, {"format"}},
       {.id = "list_accounts", .tag = "accounts", .summary = "List all balances: the trial balance",
        .description = "Sorted by party, then symbol.", .replies = {{200}}}},
      {"GET", "/v1/accounts/{party}/balances", kRead, list_balances, {{"at"}, {"tz"}},
       {.id = "list_balances", .tag = "accounts", .summary = "Read an account's balances",
        .replies = {{200, "Balances", "A balance for each symbol."}}}},
      {"GET", "/v1/accounts/{party}/entries", kRead, list_entries,
       {{"symbol", kRepeatable}, {"from"}, {"to"}, {"tz"}, {"order"}, {"limit"}, {"cursor"},
        {"format"}},
       {.id = "list_entries", .tag = "accounts", .summary = "List an account's ledger entries",
        .description = "Sorted by `at`, then order id, version, debit before credit, and the "
                       "order's own amount before its legs.",
        .replies = {{200}}}},
      {"POST", "/v1/accounts/{party}/erase", kAdmin, erase_party, {},
       {.id = "erase_party", .tag = "accounts", .summary = "Erase all the orders of a buyer",
        .description = "Erases each as its own route does. After a failure, send it again.",
        .body = "Erasure", .is_body_optional = true,
        .replies = {{200, "Erased", "All the orders that the party bought are erased."}},
        .errors = {409}}},

      // Rules and closed books.
      {"GET", "/v1/rules", kRead, list_rules, {{"limit"}, {"cursor"}},
       {.id = "list_rules", .tag = "rules", .summary = "List the rules",
        .replies = {{200, "RulePage", "A page of rules, by name."}}}},
      {"GET", "/v1/rules/{name}", kRead, get_rule, {},
       {.id = "get_rule", .tag = "rules", .summary = "Read a rule",
        .replies = {{200, "Rule", "The rule."}}, .errors = {404}}},
      {"PUT", "/v1/rules/{name}", kAdmin, put_rule, {},
       {.id = "put_rule", .tag = "rules", .summary = "Add or replace a rule",
        .description = "It binds every later write except a restore.", .body = "NewRule",
        .replies = {{200, "Rule", "The rule, which every server now enforces."}}}},
      {"DELETE", "/v1/rules/{name}", kAdmin, delete_rule, {},
       {.id = "delete_rule", .tag = "rules", .summary = "Delete a rule",
        .replies = {{204, "", "It is gone."}}, .errors = {404}}},
      {"GET", "/v1/books", kRead, get_books, {},
       {.id = "get_books", .tag = "rules", .summary = "Read how far the books are closed",
        .replies = {{200, "Books", "The time before which nothing can be posted."}}}},
      {"PUT", "/v1/books", kAdmin, put_books, {{"tz"}},
       {.id = "put_books", .tag = "rules", .summary = "Close or reopen the books",
        .description = "A write that would post before the time then gets `period_closed`.",
        .body = "Closing",
        .replies = {{200, "Books", "Every server enforces it, and has all earlier postings."}}}},

      // The change feed. It ignores `stale`, since a cursor may be ahead of a follower's copy.
      {"GET", "/v1/changes", kRead, kBarrier, list_changes,
       {{"cursor"}, {"limit"}, {"wait"}, {"stale"}},
       {.id = "list_changes", .tag = "feed", .summary = "Follow every change",
        .description = "Delivers each change at least once, as the whole order at that version or "
                       "a later one. Keep the highest `version`.",
        .replies = {{200, "ChangePage", "Orders that have changed."}}, .errors = {410}}},

      // The back office.
      {"GET", "/v1/search", kRead, kValidCopy, search_orders,
       search_parameters({{"sort"}, {"order"}, {"limit"}, {"cursor"}, {"page"}, {"total"}}),
       {.id = "search_orders", .tag = "backoffice", .summary = "Search all orders",
        .description = "`page` reaches the first 100,000 orders, and `cursor` all.",
        .replies = {{200, "SearchPage", "A page of orders."}}}},
      {"GET", "/v1/reports", kRead, kValidCopy, report_orders,
       search_parameters({{"group_by"}, {"sort"}, {"order"}, {"limit"}}),
       {.id = "report_orders", .tag = "backoffice", .summary = "Sum orders by group",
        .description = "Groups are always apart by symbol, and amounts are ranked within each "
                       "symbol.",
        .replies = {{200, "Report", "A row for each group that has orders."}}, .errors = {413}}},
      {"GET", "/v1/export", kRead, kBarrier, export_orders,
       search_parameters({{"format"}, {"order"}}),
       {.id = "export_orders", .tag = "backoffice", .summary = "Export orders",
        .description = "Streams the orders that match. A failure on the way breaks the connection.",
        .replies = {{200}}}},

      // Counters and boards.
      {"POST", "/v1/counters", kWrite, add_increments, {},
       {.id = "add_increments", .tag = "counters", .summary = "Add to counters",
        .body = "Increments", .replies = {{200, "WriteOutcome", "The increments are counted."}}}},
      {"GET", "/v1/counters", kRead, list_counters, {{"limit"}, {"cursor"}},
       {.id = "list_counters", .tag = "counters", .summary = "List the counters",
        .replies = {{200, "NamePage", "A page of names, in byte order."}}}},
      {"GET", "/v1/counters/{name}", kRead, get_counter, {{"member"}},
       {.id = "get_counter", .tag = "counters", .summary = "Read a counter's total",
        .replies = {{200, "Total", "The total of all time; 0 if it was never written."}}}},
      {"DELETE", "/v1/counters/{name}", kWrite, delete_counter, {},
       {.id = "delete_counter", .tag = "counters", .summary = "Delete a counter",
        .replies = {{204, "", "It is gone, or never was there."}}}},
      {"GET", "/v1/counters/{name}/series", kRead, get_series,
       {{"member"}, {"step"}, {"from"}, {"to"}, {"tz"}},
       {.id = "get_series", .tag = "counters", .summary = "Read a counter over time",
        .description = "By default the 60 buckets up to now. A range beyond the step's retention "
                       "is refused.",
        .replies = {{200, "Series", "Each bucket, with empty ones as 0."}}, .errors = {413}}},
      {"GET", "/v1/counters/{name}/top", kRead, get_top, {{"from"}, {"to"}, {"tz"}, {"limit"}},
       {.id = "get_top", .tag = "counters", .summary = "Rank a counter's members",
        .description = "By default over all time. The ends of a range move outward to the edges "
                       "of buckets.",
        .replies = {{200, "Top", "The members with the greatest sums."}}, .errors = {413}}},
      {"GET", "/v1/boards", kRead, list_boards, {{"limit"}, {"cursor"}},
       {.id = "list_boards", .tag = "boards", .summary = "List the boards",
        .replies = {{200, "NamePage", "A page of names, in byte order."}}}},
      {"GET", "/v1/boards/{board}", kRead, get_board,
       {{"by"}, {"order"}, {"offset"}, {"limit"}, {"get", kRepeatable}},
       {.id = "get_board", .tag = "boards", .summary = "Rank a board's members",
        .description = "Members without the field come last.",
        .replies = {{200, "BoardPage", "A page of members."}}}},
      {"DELETE", "/v1/boards/{board}", kWrite, delete_board, {},
       {.id = "delete_board", .tag = "boards", .summary = "Delete a board",
        .replies = {{204, "", "It is gone, or never was there."}}}},
      {"POST", "/v1/boards/{board}/members", kWrite, change_members, {},
       {.id = "change_members", .tag = "boards", .summary = "Set or add to members' fields",
        .body = "MemberChanges", .replies = {{200, "WriteOutcome", "The members are changed."}}}},
      {"GET", "/v1/boards/{board}/members/{member}", kRead, get_member,
       {{"by"}, {"order"}, {"get", kRepeatable}},
       {.id = "get_member", .tag = "boards", .summary = "Read a member and its rank",
        .replies = {{200, "Member", "The member."}}, .errors = {404}}},
      {"DELETE", "/v1/boards/{board}/members/{member}", kWrite, delete_member, {{"by"}},
       {.id = "delete_member", .tag = "boards", .summary = "Delete a member",
        .replies = {{204, "", "It is gone, or never was there."}}}},
      {"POST", "/v1/boards/{board}/snapshots", kWrite, create_snapshot, {},
       {.id = "create_snapshot", .tag = "boards", .summary = "Copy a ranking to a new board",
        .description = "A name in use gets `ref_conflict`.", .body = "NewSnapshot",
        .replies = {{201, "Snapshot", "The new board."}}, .errors = {404, 409}}},

      // Import jobs.
      {"GET", "/v1/imports", kRead, list_imports, {{"limit"}, {"cursor"}},
       {.id = "list_imports", .tag = "imports", .summary = "List the imports",
        .replies = {{200, "ImportPage", "A page of jobs, newest first."}}}},
      {"GET", "/v1/imports/{job}", kRead, get_import, {},
       {.id = "get_import", .tag = "imports", .summary = "Read an import",
        .replies = {{200, "ImportJob", "The job as it is now."}}, .errors = {404}}},
      {"PATCH", "/v1/imports/{job}", kWrite, patch_import, {},
       {.id = "patch_import", .tag = "imports", .summary = "Change an import's pace",
        .body = "Pace", .replies = {{200, "ImportJob", "The job as it is now."}},
        .errors = {404, 409}}},
      {"POST", "/v1/imports/{job}/pause", kWrite, pause_import, {},
       {.id = "pause_import", .tag = "imports", .summary = "Pause an import",
        .replies = {{200, "ImportJob", "The job as it is now."}}, .errors = {404, 409}}},
      {"POST", "/v1/imports/{job}/resume", kWrite, resume_import, {},
       {.id = "resume_import", .tag = "imports", .summary = "Resume an import",
        .replies = {{200, "ImportJob", "The job as it is now."}}, .errors = {404, 409}}},
      {"POST", "/v1/imports/{job}/cancel", kWrite, cancel_import, {},
       {.id = "cancel_import", .tag = "imports", .summary = "Cancel an import",
        .description = "The orders that it has stored stay.",
        .replies = {{200, "ImportJob", "The job as it is now."}}, .errors = {404, 409}}},

      // Replicas.
      {"GET", "/v1/cluster", kRead, kLocal, describe_cluster, {},
       {.id = "get_cluster", .tag = "replicas", .summary = "List the replicas and their leader",
        .description = "A server without `--log` answers `unsupported`.",
        .replies = {{200, "Cluster", "The replicas, as this server last saw them."}}}},

      // The server itself.
      {"GET", "/v1/whoami", kRead, kLocal, describe_caller, {},
       {.id = "get_identity", .tag = "operations", .summary = "Read the token's name and role",
        .replies = {{200, "Identity", "Who the server takes the caller for."}}}},
      {"GET", "/openapi.json", kRead, kLocal, get_openapi, {},
       {.id = "get_openapi", .tag = "operations", .summary = "Read this document",
        .replies = {{200}}}},
      {"GET", "/metrics", kRead, kLocal, report_metrics, {},
       {.id = "get_metrics", .tag = "operations", .summary = "Read the metrics",
        .replies = {{200}}}},
      {"GET", "/healthz", kOpen, kLocal, report_health, {},
       {.id = "check_health", .tag = "operations", .summary = "Check that the server is alive",
        .replies = {{200, "Health", "It is."}}}},
      {"GET", "/readyz", kOpen, kLocal, report_readiness, {},
       {.id = "check_readiness", .tag = "operations",
        .summary = "Check that the server takes writes", .replies = {{200, "Health", "It does."}}}},

      // The console's files.
      {"GET", "/", kOpen, kLocal, open_console},
      {"GET", "/console/{file}", kOpen, kLocal, get_console_file},
      {"GET", "/console/{folder}/{file}", kOpen, kLocal, get_console_file},

      // For the commands and the console. These may change in any release.
      {"GET", "/internal/routes", kRead, kLocal, list_routes},
      {"GET", "/internal/system", kRead, kLocal, describe_system},
      {"GET", "/internal/backoffice", kRead, kLocal, describe_backoffice},
      {"GET", "/internal/changes", kRead, kBarrier, list_exported_changes,
       {{"cursor"}, {"limit"}, {"wait"}}},
      {"GET", "/internal/orders", kRead, kBarrier, scan_orders, {{"cursor"}, {"limit"}}},
      // Leases are judged by the time in this reply, so it must always come from one clock.
      {"GET", "/internal/meta", kRead, kLeader, read_meta, {{"prefix"}, {"after"}, {"limit"}}},
      {"POST", "/internal/meta", kWrite, change_meta},
      {"POST", "/internal/refs", kWrite, kBarrier, find_other_buyers},
      {"GET", "/internal/statuses", kRead, kLocal, list_statuses},
      {"GET", "/internal/policy", kRead, get_policy},
      {"POST", "/internal/verify", kAdmin, kBarrierIfPossible, verify_store,
       {{"incremental"}, {"repair"}, {"rate"}}},
      {"POST", "/internal/rebuild", kAdmin, kLocal, rebuild_store, {{"party"}}},
      {"POST", "/internal/settle", kWrite, kBarrier, settle_store},
      {"POST", "/internal/backups", kAdmin, kBarrier, begin_backup},
      {"GET", "/internal/backups/{backup}/{file}", kAdmin, kLocal, read_backup, {{"offset"}}},
      {"DELETE", "/internal/backups/{backup}", kAdmin, kLocal, end_backup},
      {"POST", "/internal/backups/trim", kAdmin, kLocal, trim_log},
      {"GET", "/internal/barrier", kAdmin, kLocal, get_barrier},
      {"GET", "/internal/shards", kRead, kLocal, list_shards},
      {"POST", "/internal/shards/add", kAdmin, kLocal, add_database},
      {"POST", "/internal/shards/move", kAdmin, kLocal, move_shard, {{"shard"}, {"to"}}},
  };
  // clang-format on
  return table;
}

}  // namespace orderbase::api
