#include "api/handlers/handlers.h"
#include "api/request/cursor.h"
#include "api/request/replies.h"

namespace orderbase::api {
namespace {

void write_balance(json::Writer& out, const Balance& balance) {
  out.begin_object().key("symbol").string(balance.symbol);
  out.key("balance").decimal(balance.balance).end_object();
}

void write_entry(json::Writer& out, const LedgerEntry& entry) {
  out.begin_object().key("order_id").id(entry.key.order_id);
  out.key("version").number(entry.key.version);
  out.key("at").time(entry.key.at);
  out.key("counterparty").string(entry.counterparty);
  out.key("symbol").string(entry.symbol);
  out.key("amount").decimal(entry.amount);
  out.key("balance").decimal(entry.balance).end_object();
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

}  // namespace

Result<> list_balances(const StoreCall& call) {
  TRY(check_name(call.argument, "party"));
  const TimeZone zone = TRY(call.query.zone(call.context.options.timezone));
  const std::optional<Timestamp> at = TRY(call.query.time("at", zone));
  const std::string party(call.argument);
  return call.read_store(
      slot_of(party), [party, at](const StoreContext& context) -> Result<http::Response> {
        const std::vector<Balance> balances = TRY(context.store.balances(party, at));
        return json_reply([&](json::Writer& out) {
          write_data(out.begin_object(), balances, write_balance);
          out.end_object();
        });
      });
}

Result<> list_entries(const StoreCall& call) {
  const LedgerQuery query = TRY(read_ledger_query(call));
  return call.read_store(slot_of(query.party),
                         [query](const StoreContext& context) -> Result<http::Response> {
                           const LedgerPage page = TRY(context.store.entries(query));
                           return json_reply([&](json::Writer& out) {
                             write_data(out.begin_object(), page.entries, write_entry);
                             write_next_cursor(out, next_cursor(query, page));
                             out.end_object();
                           });
                         });
}

}  // namespace orderbase::api
