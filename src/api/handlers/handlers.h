#pragma once

#include "api/context/call.h"
#include "api/handlers/embedded_files.h"

// This folder has the handlers that the table in routes.cpp names. A handler runs on an I/O thread,
// and gives anything slow to a worker pool. It replies to a write only once the store has made that
// durable, so a crash loses no acknowledged write.
namespace orderbase::api {

// order_reads.cpp
Result<> get_order(const StoreCall& call);
Result<> list_orders(const StoreCall& call);
Result<> count_orders(const StoreCall& call);

// order_writes.cpp
Result<> create_order(const StoreCall& call);
Result<> create_orders(const StoreCall& call);
Result<> restore_orders(const StoreCall& call);
Result<> patch_order(const StoreCall& call);
Result<> refund_order(const StoreCall& call);
Result<> erase_order(const StoreCall& call);

// accounts.cpp
Result<> list_balances(const StoreCall& call);
Result<> list_accounts(const StoreCall& call);

// entries.cpp
Result<> list_entries(const StoreCall& call);

// party_erasure.cpp
Result<> erase_party(const StoreCall& call);

// policy.cpp
Result<> list_rules(const StoreCall& call);
Result<> get_rule(const StoreCall& call);
Result<> put_rule(const StoreCall& call);
Result<> delete_rule(const StoreCall& call);
Result<> get_books(const StoreCall& call);
Result<> put_books(const StoreCall& call);
Result<> get_policy(const StoreCall& call);

// changes.cpp
Result<> list_changes(const StoreCall& call);
Result<> list_exported_changes(const StoreCall& call);
Result<> scan_orders(const StoreCall& call);

// backoffice.cpp, reports.cpp and export.cpp
Result<> search_orders(const Call& call);
Result<> report_orders(const Call& call);
Result<> export_orders(const Call& call);

// console.cpp
Result<> open_console(const Call& call);
Result<> get_console_file(const Call& call);
// Not a handler: replies with the file, or with 304 if the client has it already.
Result<> send_static_file(const Call& call, const StaticFile& file);

// openapi.cpp
Result<> get_openapi(const Call& call);

// metrics.cpp
Result<> report_metrics(const Call& call);

// system.cpp
Result<> describe_caller(const Call& call);
Result<> list_routes(const Call& call);
Result<> describe_system(const StoreCall& call);
Result<> describe_backoffice(const Call& call);

// counters.cpp
Result<> add_increments(const StoreCall& call);
Result<> list_counters(const StoreCall& call);
Result<> list_boards(const StoreCall& call);
Result<> get_counter(const StoreCall& call);
Result<> get_series(const StoreCall& call);
Result<> get_top(const StoreCall& call);
Result<> delete_counter(const StoreCall& call);

// boards.cpp
Result<> change_members(const StoreCall& call);
Result<> get_board(const StoreCall& call);
Result<> get_member(const StoreCall& call);
Result<> create_snapshot(const StoreCall& call);
Result<> delete_member(const StoreCall& call);
Result<> delete_board(const StoreCall& call);

// imports.cpp
Result<> list_imports(const StoreCall& call);
Result<> get_import(const StoreCall& call);
Result<> patch_import(const StoreCall& call);
Result<> pause_import(const StoreCall& call);
Result<> resume_import(const StoreCall& call);
Result<> cancel_import(const StoreCall& call);

// meta.cpp
Result<> read_meta(const StoreCall& call);
Result<> change_meta(const StoreCall& call);
Result<> find_other_buyers(const StoreCall& call);
Result<> list_statuses(const StoreCall& call);

// shards.cpp
Result<> list_shards(const StoreCall& call);
Result<> add_database(const StoreCall& call);
Result<> move_shard(const StoreCall& call);

// backups.cpp
Result<> begin_backup(const StoreCall& call);
Result<> read_backup(const StoreCall& call);
Result<> end_backup(const StoreCall& call);
Result<> trim_log(const StoreCall& call);

// cluster.cpp
Result<> describe_cluster(const StoreCall& call);
Result<> get_barrier(const StoreCall& call);

// operations.cpp
Result<> report_health(const Call& call);
Result<> report_readiness(const StoreCall& call);
Result<> verify_store(const StoreCall& call);
Result<> rebuild_store(const StoreCall& call);
Result<> settle_store(const StoreCall& call);

// forwarding.cpp
Result<> forward_request(const Call& call, ForwardingContext& context);

}  // namespace orderbase::api
