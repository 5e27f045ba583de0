#include "api/request/cursor.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/text.h"
#include "orders/limits.h"

// A cursor is the hexadecimal of: the format version, a hash of the query, the key, and a checksum.
namespace orderbase::api {
namespace {

constexpr std::uint8_t kFormat = 1;
constexpr int kChecksumBytes = 4;

// Hashes each name separately, so that no choice of names makes two queries look the same.
class QueryHasher {
 public:
  explicit QueryHasher(std::string_view route) : hash_(hash_of(route)) {}

  void add(const std::optional<std::string>& name) { hash_ = hash_of(name.value_or(""), hash_); }

  // Query::names() has sorted the names, so their order in the URL does not matter.
  void add(const std::vector<std::string>& names) {
    for (const std::string& name : names) add(name);
    add(std::nullopt);
  }

  void add(const OrderFilter& filter) {
    for (const auto* name : {&filter.buyer, &filter.seller, &filter.party, &filter.ref}) add(*name);
    for (const auto* names : {&filter.types, &filter.symbols, &filter.statuses}) add(*names);
    if (filter.tag) add("tag=" + *filter.tag);
  }

  std::uint64_t finish(const TimeRange& range, Direction direction) {
    for (const auto& time : {range.from, range.to}) add(time ? std::to_string(*time) : "");
    return hash_of(direction == Direction::kNewestFirst ? "desc" : "asc", hash_);
  }

 private:
  std::uint64_t hash_;
};

std::uint64_t hash_of_query(const ListQuery& query) {
  QueryHasher hasher("orders");
  hasher.add(query.filter);
  return hasher.finish(query.filter.created, query.direction);
}

std::uint64_t hash_of_query(const backoffice::SearchQuery& query) {
  const backoffice::Filter& filter = query.filter;
  QueryHasher hasher(query.sort == backoffice::SortBy::kAmount ? "search by symbol and amount"
                                                               : "search");
  hasher.add(filter);
  for (const auto& amount : {filter.min_amount, filter.max_amount})
    hasher.add(amount ? amount->normalized().to_string() : "");
  hasher.add(filter.sku ? '=' + *filter.sku : "");
  hasher.add(filter.text);
  return hasher.finish(filter.created,
                       query.ascending ? Direction::kOldestFirst : Direction::kNewestFirst);
}

std::uint64_t hash_of_query(const LedgerQuery& query) {
  QueryHasher hasher("entries");
  hasher.add(query.party);
  hasher.add(query.symbols);
  return hasher.finish(query.at, query.direction);
}

std::uint64_t hash_of_query(const AccountQuery& query) {
  QueryHasher hasher("accounts");
  hasher.add(query.prefix);
  hasher.add(query.symbols);
  return hasher.finish({.to = query.before}, Direction::kOldestFirst);
}

std::uint64_t hash_of_query(counters::Collection collection) {
  return hash_of(collection == counters::Collection::kCounters ? "counters" : "boards");
}

std::string encode_cursor(std::uint64_t query_hash, std::string_view key) {
  std::string bytes;
  ByteWriter out(bytes);
  out.byte(kFormat);
  out.fixed(query_hash);
  out.sized(key);
  out.fixed(hash_of(bytes), kChecksumBytes);
  return to_hex(bytes);
}

// A caller can forge the checksum, and the stores' keys hold only values that an order can have. So
// every value that is read is checked.
template <typename Number>
Number in_key_range(Number most, Number read) {
  if (std::cmp_less(read, 0) || read > most) throw MalformedBytes("no order has this key");
  return read;
}

Timestamp read_key_time(ByteReader& in) {
  return in_key_range(kLatestTime, in.signed_varint());
}

std::string read_key_name(std::string_view name) {
  if (!check_name(name, "cursor")) throw MalformedBytes("nothing has this name");
  return std::string(name);
}

template <typename Key>
Result<Key> decode_cursor(std::uint64_t query_hash, std::string_view cursor,
                          Key (*read_key)(ByteReader&)) {
  try {
    const std::string bytes = from_hex(cursor).value_or("");
    ByteReader in(bytes);
    in.byte();
    const std::uint64_t made_for = in.fixed();
    ByteReader key(in.sized());
    if (encode_cursor(made_for, key.rest()) == cursor) {
      if (made_for == query_hash) return read_key(key);
      return invalid_parameter(
          "cursor",
          "belongs to another query; send it with the filters and order of the first page");
    }
  } catch (const MalformedBytes&) {  // NOLINT(bugprone-empty-catch): refused below
  }
  return invalid_parameter("cursor", "is damaged, or is not the next_cursor of such a page");
}

}  // namespace

std::string make_cursor(const ListQuery& query, const OrderKey& last) {
  std::string key;
  ByteWriter out(key);
  out.signed_varint(last.created_at);
  out.varint(last.id);
  return encode_cursor(hash_of_query(query), key);
}

std::string make_cursor(const LedgerQuery& query, const LedgerKey& last) {
  std::string key;
  ByteWriter out(key);
  out.signed_varint(last.at);
  out.varint(last.order_id);
  out.varint(last.version);
  out.byte(last.side == Side::kDebit ? 0 : 1);
  if (last.line > 0) out.varint(last.line);
  return encode_cursor(hash_of_query(query), key);
}

std::string make_cursor(const AccountQuery& query, const AccountKey& last) {
  std::string key;
  ByteWriter out(key);
  out.sized(last.party);
  out.raw(last.symbol);
  return encode_cursor(hash_of_query(query), key);
}

std::string make_cursor(const Rule& last) {
  return encode_cursor(hash_of("rules"), last.name);
}

std::string make_cursor(const backoffice::SearchQuery& query, const backoffice::SortKey& last) {
  std::string key;
  ByteWriter out(key);
  out.signed_varint(last.created_at);
  last.amount.encode(out);
  out.varint(last.id);
  if (query.sort == backoffice::SortBy::kAmount) out.raw(last.symbol);
  return encode_cursor(hash_of_query(query), key);
}

std::string make_cursor(counters::Collection collection, std::string_view last) {
  return encode_cursor(hash_of_query(collection), last);
}

Result<std::string> read_cursor(counters::Collection collection, std::string_view cursor) {
  return decode_cursor<std::string>(hash_of_query(collection), cursor,
                                    [](ByteReader& in) { return std::string(in.rest()); });
}

Result<OrderKey> read_cursor(const ListQuery& query, std::string_view cursor) {
  return decode_cursor<OrderKey>(hash_of_query(query), cursor, [](ByteReader& in) {
    return OrderKey{.created_at = read_key_time(in), .id = in.varint()};
  });
}

Result<backoffice::SortKey> read_cursor(const backoffice::SearchQuery& query,
                                        std::string_view cursor) {
  return decode_cursor<backoffice::SortKey>(hash_of_query(query), cursor, [](ByteReader& in) {
    backoffice::SortKey place{read_key_time(in), Decimal::decode(in), in.varint(),
                              std::string(in.rest())};
    if (!place.amount.within_limits()) throw MalformedBytes("no order has this amount");
    return place;
  });
}

Result<LedgerKey> read_cursor(const LedgerQuery& query, std::string_view cursor) {
  return decode_cursor<LedgerKey>(hash_of_query(query), cursor, [](ByteReader& in) {
    constexpr std::uint64_t kMostVersion = INT32_MAX;  // stores keep twice the version in a key
    LedgerKey key{.at = read_key_time(in),
                  .order_id = in.varint(),
                  .version = static_cast<std::uint32_t>(in_key_range(kMostVersion, in.varint())),
                  .side = in.byte() == 0 ? Side::kDebit : Side::kCredit};
    if (!in.at_end()) key.line = in_key_range<std::uint64_t>(kMaxLegs, in.varint());
    return key;
  });
}

Result<AccountKey> read_cursor(const AccountQuery& query, std::string_view cursor) {
  return decode_cursor<AccountKey>(hash_of_query(query), cursor, [](ByteReader& in) {
    return AccountKey{.party = read_key_name(in.sized()), .symbol = read_key_name(in.rest())};
  });
}

Result<std::string> read_rule_cursor(std::string_view cursor) {
  return decode_cursor<std::string>(hash_of("rules"), cursor,
                                    [](ByteReader& in) { return read_key_name(in.rest()); });
}

}  // namespace orderbase::api
