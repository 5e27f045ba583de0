// Balances: those of one party, and the list of all accounts.

#include <cstddef>
#include <string>

#include "api/handlers/csv_stream.h"
#include "api/handlers/handlers.h"
#include "api/request/cursor.h"
#include "api/request/replies.h"
#include "backoffice/export_format.h"

namespace orderbase::api {
namespace {

constexpr std::size_t kAccountsPerCsvPage = 4096;

// A past balance has no `held`, because holds are kept only for the present.
void write_balance_members(json::Writer& out, const Balance& balance, bool is_past) {
  out.key("symbol").string(balance.symbol).key("balance").decimal(balance.balance);
  if (!is_past) out.key("held").decimal(balance.held).key("available").decimal(balance.available());
}

void append_account_row(std::string& rows, const Account& account, bool is_past) {
  const Balance& balance = account.balance;
  backoffice::append_name_cell(rows, account.party);
  backoffice::append_name_cell(rows, balance.symbol);
  rows += balance.balance.to_string();
  if (!is_past) {
    rows.append(",").append(balance.held.to_string());
    rows.append(",").append(balance.available().to_string());
  }
  rows += "\r\n";
}

Result<std::optional<Timestamp>> read_balance_time(const StoreCall& call) {
  return call.query.time("at", TRY(call.query.zone(call.context.options.timezone)));
}

Result<AccountQuery> read_account_query(const StoreCall& call) {
  AccountQuery query{.prefix = std::string(call.query.text("prefix").value_or(""))};
  if (!query.prefix.empty()) TRY(check_name(query.prefix, "prefix"));
  query.symbols = TRY(call.query.names("symbol"));
  query.before = TRY(read_balance_time(call));
  query.limit = TRY(call.query.limit());
  if (!call.query.cursor().empty()) query.after = TRY(read_cursor(query, call.query.cursor()));
  return query;
}

AccountKey last_key_of(const AccountPage& page) {
  return {page.accounts.back().party, page.accounts.back().balance.symbol};
}

http::Response accounts_reply(const AccountQuery& query, const AccountPage& page) {
  std::optional<std::string> cursor;
  if (page.has_more) cursor = make_cursor(query, last_key_of(page));
  return json_reply([&](json::Writer& out) {
    write_data(out.begin_object(), page.accounts, [&](json::Writer& list, const Account& account) {
      list.begin_object().key("party").string(account.party);
      write_balance_members(list, account.balance, query.before.has_value());
      list.end_object();
    });
    write_next_cursor(out, cursor);
    out.end_object();
  });
}

CsvTable trial_balance(AccountQuery query) {
  const bool is_past = query.before.has_value();
  query.limit = kAccountsPerCsvPage;
  return {
      kAccountsFile, is_past ? "party,symbol,balance" : "party,symbol,balance,held,available",
      [query = std::move(query), is_past](const LedgerReader& reader) mutable -> Result<CsvPage> {
        const AccountPage page = TRY(reader.accounts(query));
        CsvPage csv{.has_more = page.has_more};
        for (const Account& account : page.accounts) append_account_row(csv.rows, account, is_past);
        if (page.has_more) query.after = last_key_of(page);
        return csv;
      }};
}

}  // namespace

Result<> list_balances(const StoreCall& call) {
  TRY(check_name(call.argument, "party"));
  const std::optional<Timestamp> at = TRY(read_balance_time(call));
  const std::string party(call.argument);
  const auto write_balance = [is_past = at.has_value()](json::Writer& out, const Balance& balance) {
    write_balance_members(out.begin_object(), balance, is_past);
    out.end_object();
  };
  return call.read_store(
      slot_of(party), [=](const StoreContext& context) -> Result<http::Response> {
        const std::vector<Balance> balances = TRY(context.store.balances(party, at));
        return json_reply([&](json::Writer& out) {
          write_data(out.begin_object(), balances, write_balance);
          out.end_object();
        });
      });
}

Result<> list_accounts(const StoreCall& call) {
  const bool is_csv = TRY(asks_for_csv(call.query));
  const AccountQuery query = TRY(read_account_query(call));
  WorkerPool& pool = call.context.account_pool;
  if (is_csv) return stream_csv(call, pool, trial_balance(query));
  return call.reply_from(pool, [query](const Store& store) -> Result<http::Response> {
    return accounts_reply(query, TRY(store.accounts(query)));
  });
}

}  // namespace orderbase::api
