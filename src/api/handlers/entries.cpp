// A party's ledger entries: a page of them, or all as a statement in CSV.

#include <iterator>
#include <string>

#include <fmt/format.h>

#include "api/handlers/csv_stream.h"
#include "api/handlers/handlers.h"
#include "api/request/cursor.h"
#include "api/request/replies.h"
#include "backoffice/export_format.h"
#include "orders/limits.h"

namespace orderbase::api {
namespace {

void write_entry(json::Writer& out, const LedgerEntry& entry) {
  out.begin_object().key("order_id").id(entry.key.order_id);
  out.key("version").number(entry.key.version);
  out.key("at").time(entry.key.at);
  out.key("counterparty").string(entry.counterparty);
  out.key("symbol").string(entry.symbol);
  out.key("amount").decimal(entry.amount);
  out.key("balance").decimal(entry.balance);
  entry.ref ? out.key("ref").string(*entry.ref) : out.key("ref").null();
  out.key("type").string(entry.type);
  entry.leg ? out.key("leg").string(*entry.leg) : out.key("leg").null();
  out.end_object();
}

void append_entry_row(std::string& rows, const LedgerEntry& entry) {
  using backoffice::append_name_cell;
  append_name_cell(rows, std::to_string(entry.key.order_id));
  fmt::format_to(std::back_inserter(rows), "{},{},", entry.key.version, format_time(entry.key.at));
  append_name_cell(rows, entry.counterparty);
  append_name_cell(rows, entry.symbol);
  fmt::format_to(std::back_inserter(rows), "{},{},", entry.amount.to_string(),
                 entry.balance.to_string());
  append_name_cell(rows, entry.ref.value_or(""));
  append_name_cell(rows, entry.type);
  append_name_cell(rows, entry.leg.value_or(""));
  rows.pop_back();  // the comma after the last cell
  rows += "\r\n";
}

Result<LedgerQuery> read_ledger_query(const StoreCall& call) {
  TRY(check_name(call.argument, "party"));
  LedgerQuery ledger{.party = std::string(call.argument)};
  ledger.symbols = TRY(call.query.names("symbol"));
  ledger.at = TRY(call.query.time_range(call.context.options.timezone));
  ledger.direction = TRY(call.query.direction());
  ledger.limit = TRY(call.query.limit());
  if (!call.query.cursor().empty()) ledger.after = TRY(read_cursor(ledger, call.query.cursor()));
  return ledger;
}

std::optional<std::string> next_cursor(const LedgerQuery& query, const LedgerPage& page) {
  if (!page.has_more) return std::nullopt;
  return make_cursor(query, page.entries.back().key);
}

CsvTable statement(LedgerQuery query) {
  query.limit = kMaxPageSize;
  return {kEntriesFile, "order_id,version,at,counterparty,symbol,amount,balance,ref,type,leg",
          [query = std::move(query)](const LedgerReader& reader) mutable -> Result<CsvPage> {
            const LedgerPage page = TRY(reader.entries(query));
            CsvPage csv{.has_more = page.has_more};
            for (const LedgerEntry& entry : page.entries) append_entry_row(csv.rows, entry);
            if (page.has_more) query.after = page.entries.back().key;
            return csv;
          }};
}

}  // namespace

Result<> list_entries(const StoreCall& call) {
  const bool is_csv = TRY(asks_for_csv(call.query));
  const LedgerQuery query = TRY(read_ledger_query(call));
  const Slot slot = slot_of(query.party);
  if (is_csv) {
    const std::size_t database = call.context.store.database_of(slot).value_or(0);
    return stream_csv(call, call.context.large_read_pools.at(database), statement(query));
  }
  return call.read_store(slot, [query](const StoreContext& context) -> Result<http::Response> {
    const LedgerPage page = TRY(context.store.entries(query));
    return json_reply([&](json::Writer& out) {
      write_data(out.begin_object(), page.entries, write_entry);
      write_next_cursor(out, next_cursor(query, page));
      out.end_object();
    });
  });
}

}  // namespace orderbase::api
