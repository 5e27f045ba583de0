// An input is one byte for the kind of cursor, followed by the cursor's key. Any caller can compute
// the checksum, so this wraps the key in a valid cursor and reads a real store with it. The results
// are checked against a plain list of the store's orders.

#include <algorithm>
#include <limits>
#include <memory>

#include "api/request/cursor.h"
#include "fuzz/fuzz.h"
#include "store/embedded/open.h"
#include "store/feed.h"

namespace orderbase::fuzz {
namespace {

constexpr std::size_t kPageLimit = 3;

// The store has small pages and nodes, so that a few orders make a deep tree and a long log.
struct Shop {
  std::unique_ptr<Store> store;
  std::vector<Order> orders;  // as they were written
  std::string epoch;

  Shop() {
    const embedded::Options options{
        .folder = scratch_folder() / "cursors",
        .memory_bytes = std::size_t{32} << 20,
        .tuning = {.page_bytes = 128,
                   .tree = {.leaf_entries = 4, .fanout = 3, .buffer_entries = 4}}};
    for (int opening = 0; opening < 2; ++opening) {
      store.reset();
      store = required(embedded::open_store(options));
      for (int i = 0; i < 20; ++i) add(i * 37 % 11 * 10 + opening, i + 1);
    }
    const std::string cursor = required(store->changes("now", 1)).next_cursor;
    epoch = required(decode_feed_cursor(CursorKind::kEmbedded, cursor)).substr(0, 8);
  }

  void add(Timestamp at, int amount) {
    const CreateOrder create{.buyer = "ada",
                             .seller = "shop",
                             .symbol = "EUR",
                             .amount = Decimal(amount),
                             .status = "paid",
                             .created_at = at};
    const auto outcomes = required(store->write_and_wait({{create}, /*atomic=*/true, true}));
    orders.push_back(*outcomes.front()->order);
  }
};

const Shop& shop() {
  static const Shop shop;
  return shop;
}

// Returns a cursor for the same query as `genuine`, but with another key.
std::string forged(const std::string& genuine, std::string_view key) {
  constexpr std::size_t kFormatAndQueryBytes = 9;
  std::string bytes = from_hex(genuine)->substr(0, kFormatAndQueryBytes);
  ByteWriter out(bytes);
  out.sized(key);
  out.fixed(hash_of(bytes), 4);
  return to_hex(bytes);
}

// If a forged cursor is accepted, its key must survive a round trip, and be refused by other
// queries.
template <typename Key, typename Query>
std::optional<Key> read_forged(const Query& query, const Query& other, std::string_view content) {
  const Result<Key> key = api::read_cursor(query, forged(api::make_cursor(query, Key()), content));
  if (!key) {
    check_refusal(key.error());
    return std::nullopt;
  }
  std::string cursor = api::make_cursor(query, *key);
  REQUIRE(api::make_cursor(query, required(api::read_cursor(query, cursor))) == cursor);
  REQUIRE(!api::read_cursor(other, cursor));
  REQUIRE(!decode_feed_cursor(CursorKind::kEmbedded, cursor));
  cursor.pop_back();
  REQUIRE(!api::read_cursor(query, cursor));
  return *key;
}

template <typename Key>
std::vector<Key> page_after(std::vector<Key> keys, const Key& after, Direction direction) {
  const bool rises = direction == Direction::kOldestFirst;
  std::erase_if(keys, [&](const Key& key) { return rises ? key <= after : key >= after; });
  std::ranges::sort(keys);
  if (!rises) std::ranges::reverse(keys);
  keys.resize(std::min(keys.size(), kPageLimit));
  return keys;
}

void check_list_cursor(std::string_view content, Direction direction) {
  ListQuery query{.filter = {.buyer = "ada"}, .direction = direction, .limit = kPageLimit};
  query.after = read_forged<OrderKey>(query, {{.seller = "ada"}, direction}, content);
  if (!query.after) return;
  std::vector<OrderKey> all;
  std::vector<OrderKey> listed;
  for (const Order& order : shop().orders) all.push_back({order.created_at, order.id});
  for (const Order& order : required(shop().store->list(query)).orders)
    listed.push_back({order.created_at, order.id});
  REQUIRE(listed == page_after(all, *query.after, direction));
}

void check_ledger_cursor(std::string_view content, Direction direction) {
  LedgerQuery query{.party = "shop", .direction = direction, .limit = kPageLimit};
  query.after = read_forged<LedgerKey>(query, {.party = "ada", .direction = direction}, content);
  if (!query.after) return;
  const auto key_of = [](const Order& order) {
    return LedgerKey{order.created_at, order.id, 1, Side::kCredit};
  };
  std::vector<LedgerKey> all;
  std::vector<LedgerKey> listed;
  for (const Order& order : shop().orders) all.push_back(key_of(order));
  for (const LedgerEntry& entry : required(shop().store->entries(query)).entries) {
    listed.push_back(entry.key);
    Decimal balance;
    for (const Order& order : shop().orders) {
      if (key_of(order) <= entry.key) balance += order.amount;
    }
    REQUIRE(entry.balance == balance);
  }
  REQUIRE(listed == page_after(all, *query.after, direction));
}

void check_account_cursor(std::string_view content) {
  AccountQuery query{.limit = kPageLimit};
  query.after = read_forged<AccountKey>(query, {.prefix = "a"}, content);
  if (!query.after) return;
  std::vector<AccountKey> listed;
  for (const Account& account : required(shop().store->accounts(query)).accounts)
    listed.push_back({account.party, account.balance.symbol});
  REQUIRE(listed == page_after<AccountKey>({{"ada", "EUR"}, {"shop", "EUR"}}, *query.after,
                                           Direction::kOldestFirst));
}

void check_search_cursor(std::string_view content) {
  const backoffice::SearchQuery query{.sort = backoffice::SortBy::kAmount};
  const auto place = read_forged<backoffice::SortKey>(query, {}, content);
  // The search calculates with these values, and assumes that they are within the limits of an
  // order.
  REQUIRE(!place || (place->amount.within_limits() && place->created_at <= kLatestTime));
}

void check_feed_cursor(std::string_view content) {
  const std::string payload = shop().epoch + std::string(content);
  const std::string cursor = encode_feed_cursor(CursorKind::kEmbedded, payload);
  REQUIRE(required(decode_feed_cursor(CursorKind::kEmbedded, cursor)) == payload);
  REQUIRE(decode_feed_cursor(CursorKind::kShardedFeed, cursor).error().code ==
          ErrorCode::kCursorExpired);

  const Result<ChangePage> page = shop().store->changes(cursor, kPageLimit);
  if (!page) check_refusal(page.error());
  if (content.size() != 8) return REQUIRE(!page);
  const std::uint64_t position = ByteReader(content).fixed();
  if (!page) return REQUIRE(position > sequence_of(shop().orders.back().id));
  std::vector<OrderId> expected;
  for (const Order& order : shop().orders) {
    if (sequence_of(order.id) >= position) expected.push_back(order.id);
  }
  REQUIRE(page->caught_up == (expected.size() <= kPageLimit));
  expected.resize(std::min(expected.size(), kPageLimit));
  REQUIRE(std::ranges::equal(page->orders, expected, {}, &Order::id));
}

// Checks arbitrary text, as from a caller who pastes the wrong thing.
void check_any_text(std::string_view text) {
  const Result<std::string> name = api::read_cursor(counters::Collection::kBoards, text);
  name ? REQUIRE(api::make_cursor(counters::Collection::kBoards, *name) == text)
       : check_refusal(name.error());
  const Result<ChangePage> page = shop().store->changes(text, kPageLimit);
  if (!page) check_refusal(page.error());
}

void check_cursors(std::string_view input) {
  if (input.empty()) return;
  const std::string_view content = input.substr(1);
  switch (input.front()) {
    case 'l':
      return check_list_cursor(content, Direction::kNewestFirst);
    case 'L':
      return check_list_cursor(content, Direction::kOldestFirst);
    case 'e':
      return check_ledger_cursor(content, Direction::kNewestFirst);
    case 'E':
      return check_ledger_cursor(content, Direction::kOldestFirst);
    case 'a':
      return check_account_cursor(content);
    case 's':
      return check_search_cursor(content);
    case 'n':
      REQUIRE(read_forged<std::string>(counters::Collection::kCounters,
                                       counters::Collection::kBoards, content) == content);
      return;
    case 'f':
      return check_feed_cursor(content);
    default:
      return check_any_text(content);
  }
}

template <typename Query, typename Key>
std::string content_of(const Query& query, const Key& key) {
  const std::string bytes = *from_hex(api::make_cursor(query, key));
  return std::string(ByteReader(std::string_view(bytes).substr(9)).sized());
}

Seeds cursor_seeds() {
  constexpr std::uint64_t kMost = std::numeric_limits<std::uint64_t>::max();
  const Order& order = shop().orders[7];
  Seeds seeds{"nlikes",
              "tnow",
              "t" + api::make_cursor(counters::Collection::kBoards, "top"),
              "a" + content_of(AccountQuery(), AccountKey{"ada", "EUR"}),
              "f" + std::string(7, '\0') + "A",
              "s" + content_of(backoffice::SearchQuery(), backoffice::SortKey::of(order))};
  for (const LedgerKey& key :
       {LedgerKey{order.created_at, order.id, 1, Side::kCredit},
        LedgerKey{order.created_at, order.id, 1, Side::kDebit, 100},
        LedgerKey{order.created_at, order.id, 1'000'000'000}, LedgerKey{kLatestTime, kMost}}) {
    for (const char kind : {'l', 'L'})
      seeds.push_back(kind + content_of(ListQuery(), OrderKey{key.at, key.order_id}));
    for (const char kind : {'e', 'E'}) seeds.push_back(kind + content_of(LedgerQuery(), key));
  }
  return seeds;
}

}  // namespace

const Target kCursors{"cursors", check_cursors, cursor_seeds};

}  // namespace orderbase::fuzz
