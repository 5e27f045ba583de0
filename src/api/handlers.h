#pragma once

#include "api/call.h"

namespace orderbase::api {

// order_reads.cpp
Result<> get_order(const Call& call);
Result<> list_orders(const Call& call);
Result<> count_orders(const Call& call);

// order_writes.cpp
Result<> create_order(const Call& call);
Result<> create_orders(const Call& call);
Result<> restore_orders(const Call& call);
Result<> patch_order(const Call& call);
Result<> refund_order(const Call& call);
Result<> erase_order(const Call& call);

// accounts.cpp
Result<> list_balances(const Call& call);
Result<> list_entries(const Call& call);

// changes.cpp
Result<> list_changes(const Call& call);
Result<> list_whole_changes(const Call& call);
Result<> scan_orders(const Call& call);

// search.cpp, reports.cpp and export.cpp
Result<> search_orders(const DeskCall& call);
Result<> report_orders(const DeskCall& call);
Result<> export_orders(const DeskCall& call);

// console.cpp
Result<> open_console(const DeskCall& call);
Result<> get_console_file(const DeskCall& call);
Result<> get_openapi(const DeskCall& call);

// description.cpp
Result<> describe_caller(const DeskCall& call);
Result<> list_routes(const DeskCall& call);

// metrics.cpp
Result<> report_metrics(const DeskCall& call);

// system.cpp
Result<> describe_system(const Call& call);
Result<> describe_office(const DeskCall& call);

// counters.cpp
Result<> add_increments(const Call& call);
Result<> list_counters(const Call& call);
Result<> list_boards(const Call& call);
Result<> get_counter(const Call& call);
Result<> get_series(const Call& call);
Result<> get_top(const Call& call);
Result<> delete_counter(const Call& call);

// boards.cpp
Result<> change_members(const Call& call);
Result<> get_board(const Call& call);
Result<> get_member(const Call& call);
Result<> create_snapshot(const Call& call);
Result<> delete_member(const Call& call);
Result<> delete_board(const Call& call);

// imports.cpp
Result<> list_imports(const Call& call);
Result<> get_import(const Call& call);
Result<> patch_import(const Call& call);
Result<> pause_import(const Call& call);
Result<> resume_import(const Call& call);
Result<> cancel_import(const Call& call);

// meta.cpp
Result<> read_meta(const Call& call);
Result<> change_meta(const Call& call);
Result<> find_other_buyers(const Call& call);
Result<> list_statuses(const Call& call);

// shards.cpp
Result<> list_shards(const Call& call);
Result<> add_database(const Call& call);
Result<> move_shard(const Call& call);

// backups.cpp
Result<> begin_backup(const Call& call);
Result<> read_backup(const Call& call);
Result<> end_backup(const Call& call);

// operations.cpp
Result<> report_health(const DeskCall& call);
Result<> report_readiness(const Call& call);
Result<> verify_store(const Call& call);
Result<> rebuild_store(const Call& call);
Result<> settle_store(const Call& call);

// forwarding.cpp
Result<> pass_on(const DeskCall& call, LoneDesk& desk);

}  // namespace orderbase::api
