#include "store/harness/driver.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "orders/fingerprint.h"

namespace orderbase {
namespace {

std::filesystem::path make_scratch_folder() {
  std::string name = std::filesystem::temp_directory_path() / "orderbase-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), name);
  return name;
}

void require(bool holds, const char* broken_promise) {
  if (!holds) throw std::runtime_error(broken_promise);
}

}  // namespace

CreateOrder create(const Draft& draft) {
  return {.ref = draft.ref,
          .buyer = draft.buyer,
          .seller = draft.seller,
          .type = draft.type,
          .symbol = draft.symbol,
          .amount = decimal(draft.amount),
          .status = draft.status,
          .refunded = draft.refunded ? std::optional(decimal(*draft.refunded)) : std::nullopt,
          .items = draft.items,
          .detail = draft.detail,
          .created_at = draft.created_at,
          .updated_at = draft.updated_at,
          .require_funds = draft.require_funds,
          .overrides = draft.overrides,
          .hold = draft.hold,
          .expires_at = draft.expires_at,
          .legs = draft.legs,
          .tags = draft.tags};
}

CreateOrder mirror(const Draft& draft) {
  CreateOrder command = create(draft);
  command.ref = draft.ref.value_or("m");
  command.on_conflict = OnConflict::kUpdate;
  return command;
}

Items one_item(std::string_view sku, std::string_view price) {
  Items items;
  items.push_back({.sku = sku, .price = decimal(price)});
  return items;
}

Batch batch_with_ref(std::string ref, std::vector<Command> commands) {
  Batch batch{.commands = std::move(commands), .atomic = true};
  batch.ref = BatchRef{std::move(ref), fingerprint_of(batch.commands)};
  return batch;
}

std::string padding(std::size_t bytes) {
  return R"({"padding":")" + std::string(bytes, 'x') + "\"}";
}

Driver::Driver(StoreKind kind)
    : kind_(std::move(kind)),
      opening_{.folder = make_scratch_folder() / "data", .clock = [this] { return now(); }} {}

Driver::~Driver() {
  close();
  std::error_code ignored;
  std::filesystem::remove_all(opening_.folder.parent_path(), ignored);
}

Store& Driver::store() {
  if (!store_) must(open());
  return *store_;
}

Result<> Driver::open() {
  store_ = TRY(kind_.open(opening_));
  return {};
}

void Driver::reopen() {
  close();
  must(open());
}

Result<Outcome> Driver::send(Command command) {
  return TRY(store().write_and_wait({.commands = {std::move(command)}, .return_orders = true}))
      .at(0);
}

Order Driver::put(Command command) {
  return *must(send(std::move(command))).order;
}

std::vector<OrderId> Driver::put_all(const std::vector<Command>& commands) {
  std::vector<OrderId> ids;
  for (auto next = commands.begin(); next != commands.end();) {
    const auto end = next + std::min<std::ptrdiff_t>(250, commands.end() - next);
    for (const auto& outcome : must(store().write_and_wait({.commands = {next, end}}))) {
      ids.push_back(must(outcome).id);
    }
    next = end;
  }
  return ids;
}

std::vector<Order> Driver::list_all(ListQuery query) {
  std::vector<Order> orders;
  while (true) {
    OrderPage page = must(store().list(query));
    require(!page.orders.empty() || (orders.empty() && !page.has_more), "a page is empty");
    std::ranges::move(page.orders, std::back_inserter(orders));
    if (!page.has_more) return orders;
    const OrderKey last{orders.back().created_at, orders.back().id};
    require(query.after != last, "a page repeats");
    query.after = last;
  }
}

std::vector<LedgerEntry> Driver::entries_all(LedgerQuery query) {
  std::vector<LedgerEntry> entries;
  while (true) {
    LedgerPage page = must(store().entries(query));
    require(!page.entries.empty() || (entries.empty() && !page.has_more), "a page is empty");
    std::ranges::move(page.entries, std::back_inserter(entries));
    if (!page.has_more) return entries;
    require(query.after != entries.back().key, "a page repeats");
    query.after = entries.back().key;
  }
}

std::vector<Account> Driver::accounts_all(AccountQuery query) {
  std::vector<Account> accounts;
  while (true) {
    AccountPage page = must(store().accounts(query));
    require(!page.accounts.empty() || (accounts.empty() && !page.has_more), "a page is empty");
    std::ranges::move(page.accounts, std::back_inserter(accounts));
    if (!page.has_more) return accounts;
    const AccountKey last{accounts.back().party, accounts.back().balance.symbol};
    require(query.after != last, "a page repeats");
    query.after = last;
  }
}

std::vector<Order> Driver::changes_since(std::string cursor, std::size_t limit) {
  std::vector<Order> orders;
  while (true) {
    ChangePage page = must(store().changes(cursor, limit));
    require(page.orders.size() <= limit, "a page of changes is past its limit");
    std::ranges::move(page.orders, std::back_inserter(orders));
    if (page.caught_up) return orders;
    require(page.next_cursor != cursor, "the feed does not advance");
    cursor = page.next_cursor;
  }
}

std::uint64_t Driver::total(const OrderFilter& filter) {
  return must(store().list({.filter = filter, .limit = 1, .with_total = true})).total.value();
}

Lines Driver::balances(std::string_view party, std::optional<Timestamp> before) {
  return describe(must(store().balances(party, before)));
}

Lines Driver::ledger(const std::string& party) {
  return describe(entries_all({.party = party, .direction = Direction::kOldestFirst}));
}

Lines Driver::differences() {
  const VerifyReport report = must(store().verify({}));
  require(report.examples.size() ==
              std::min<std::uint64_t>(report.differences, VerifyReport::kMaxExamples),
          "verify's examples do not match its count");
  return describe(report.examples);
}

}  // namespace orderbase
