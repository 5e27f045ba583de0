// An input is one byte for the kind of stored value, and then the value as RocksDB would return it.
// It must be refused as malformed, or decode to something that can be stored and read again.

#include <algorithm>
#include <map>
#include <tuple>

#include "backoffice/row.h"
#include "counters/embedded/journal.h"
#include "counters/records.h"
#include "fuzz/fuzz.h"
#include "kv/sums.h"
#include "orders/postings.h"
#include "orders/validate.h"
#include "store/embedded/index/entries.h"
#include "store/embedded/open.h"
#include "store/embedded/tree/summary.h"

namespace orderbase::fuzz {
namespace {

namespace em = embedded;

constexpr std::uint64_t kPageNumber = 3;

// Inputs are decoded with dictionaries that never change, so that each can be reproduced alone.
struct Fixture {
  std::shared_ptr<kv::Database> database =
      required(em::open_database({.folder = scratch_folder() / "blocks"}));
  em::Dictionaries fixed{*database};
  em::Dictionaries growing{*database};
  std::string seed_page;

  Fixture();
};

Order sample_order() {
  Order order{.id = make_order_id(kPageNumber * em::kPageRecords, "ada"),
              .ref = "A-1",
              .buyer = "ada",
              .seller = "shop",
              .type = "order",
              .symbol = "EUR",
              .amount = required(Decimal::parse("12345678901234567890.50")),
              .refunded = Decimal(2),
              .refunds = {{"r", Decimal(2), 900}},
              .detail = R"({"a":1})",
              .created_at = 100,
              .fingerprint = 77,
              .original_terms = 78,
              .confirmed_at = 1000};
  order.items.push_back({"sku", "Tea", Decimal(3), Decimal(250, 2), R"({"b":2})"});
  order.history = {
      {100, "pending"}, {500, "paid", order.amount}, {900, "paid", order.amount - Decimal(2)}};
  return order;
}

Fixture::Fixture() {
  em::Page page(kPageNumber, "");
  for (const em::Record& record : {em::Record{.order = sample_order(), .is_restored = true},
                                   em::Record{sample_order(), 0, 5, /*version_before=*/2},
                                   em::Record{.order = order_with_money(), .is_restored = true}}) {
    std::string bytes;
    em::encode_record(bytes, record, "", fixed);
    page.append(bytes);
  }
  seed_page = page.bytes();
}

Fixture& fixture() {
  static Fixture fixture;
  return fixture;
}

// Returns nothing if `read` refuses the bytes. Any other exception is a fault.
template <typename Read>
auto unless_malformed(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const MalformedBytes&) {
    return std::nullopt;
  }
}

bool could_be_stored(const Order& order) {
  static const Lifecycle lifecycle;
  return order.amount.within_limits() && validate(RestoreOrder{order}, lifecycle).has_value();
}

// Each party's entries add up to what the record posted and held.
void check_entries(const em::Record& record, const em::Dictionaries& dictionaries) {
  const Order& order = record.order;
  std::map<std::string_view, std::map<em::Section, Decimal>> left{{order.buyer, {}},
                                                                  {order.seller, {}}};
  for (const AccountChange& change :
       account_changes(order, record.fixed_before(), record.holds_before())) {
    left[change.party][em::Section::kLedger] += change.balance.value_or(Decimal());
    left[change.party][em::Section::kHolds] += change.held.value_or(Decimal());
  }
  em::RecordEntries runs(record, dictionaries);
  for (auto& [party, sums] : left) {
    std::string run;
    runs.append_for(party, run);
    const em::Node node = em::Node::decode(run);
    for (const em::Entry& entry : node.entries)
      sums[entry.key.section] -= em::aggregate_of(entry).sum;
    for (const auto& [section, sum] : sums) REQUIRE(sum.is_zero());
    if (party == order.buyer || party == order.seller)
      REQUIRE(em::ListPayload::decode(node.live_entries().at(0)).position == record.position);
  }
}

void check_record(const em::Record& record) {
  REQUIRE(record.version_before <= record.order.version());
  REQUIRE(!record.previous || record.version_before > 0);
  if (!could_be_stored(record.order)) return;
  std::string bytes;
  em::Dictionaries& growing = fixture().growing;
  em::encode_record(bytes, record, em::encode_known_items(record.order.items, growing), growing);
  const em::Record again = em::decode_record(bytes, record.position, growing);
  REQUIRE(exported(again.order) == exported(record.order));
  REQUIRE(std::tie(again.previous, again.version_before, again.is_restored) ==
          std::tie(record.previous, record.version_before, record.is_restored));
  REQUIRE(again.fixed_before() == record.fixed_before() &&
          again.before.due_at == record.before.due_at);
  check_entries(record, growing);

  Order copy;
  backoffice::decode_body(backoffice::encode_body(record.order), copy);
  REQUIRE(exported(copy) == exported(record.order));
}

void check_page(std::string_view bytes) {
  const auto page = unless_malformed([&] { return em::Page(kPageNumber, std::string(bytes)); });
  if (!page) return;
  ByteReader in(bytes);
  for (std::size_t i = 0; i < page->size(); ++i) {
    REQUIRE(page->record(i) == in.sized());
    const auto record = unless_malformed(
        [&] { return em::decode_record(page->record(i), page->position(i), fixture().fixed); });
    if (record) check_record(*record);
  }
  REQUIRE(in.at_end());
}

void check_totals(std::string_view totals, std::string_view aggregates,
                  std::span<const em::Entry> entries = {}) {
  std::map<std::string_view, std::pair<std::uint64_t, Decimal>> left;
  const auto add = [&](const em::Aggregate& aggregate) {
    left[aggregate.category].first += aggregate.count;
    left[aggregate.category].second += aggregate.sum;
  };
  em::for_each_aggregate(aggregates, add);
  for (const em::Entry& entry : entries) add(em::aggregate_of(entry));
  std::erase_if(left, [](const auto& total) {
    return total.second.first == 0 && total.second.second.is_zero();
  });
  em::for_each_aggregate(totals, [&](const em::Aggregate& aggregate) {
    REQUIRE(!left.empty() && left.begin()->first == aggregate.category);
    REQUIRE(left.begin()->second ==
            std::pair(static_cast<std::uint64_t>(aggregate.count), aggregate.sum));
    left.erase(left.begin());
  });
  REQUIRE(left.empty());
}

void check_summary(const std::string& summary, std::span<const em::Entry> entries) {
  const auto totals =
      unless_malformed([&] { return em::merged(summary, em::add_up("", entries)); });
  if (!totals) return;
  check_totals(*totals, summary, entries);
  const auto named = unless_malformed([&] { return em::without_catch_alls(*totals); });
  if (!named) return;
  const em::SplitSummary split = em::split_summary(*named, em::commonest_symbols(*named, 1));
  REQUIRE(em::symbols_in(split.summary).size() <= 1);
  check_totals(*named, em::without_catch_alls(split.summary) + split.overflow);
}

void check_node(std::string_view bytes) {
  const auto node = unless_malformed([&] { return em::Node::decode(std::string(bytes)); });
  if (!node) return;
  REQUIRE(std::ranges::is_sorted(node->entries, {}, &em::Entry::key));
  std::size_t divided = 0;
  for (std::size_t i = 0; i < node->children.size(); ++i) divided += node->entries_for(i).size();
  REQUIRE(node->is_leaf() || divided == node->entries.size());

  std::string encoded = node->is_leaf() ? "" : em::encode_children(node->children);
  em::append_run(encoded, node->entries);
  const em::Node again = em::Node::decode(encoded);
  const auto of_entry = [](const em::Entry& e) {
    return std::tie(e.key, e.category, e.payload, e.is_removal);
  };
  const auto of_child = [](const em::Child& c) {
    return std::tie(c.first, c.node_id, c.room, c.summary, c.overflow_room);
  };
  REQUIRE(std::ranges::equal(again.entries, node->entries, {}, of_entry, of_entry));
  REQUIRE(std::ranges::equal(again.children, node->children, {}, of_child, of_child));
  check_summary(node->is_leaf() ? "" : node->children[0].summary.value_or(""), node->entries);
}

void check_journal(std::string_view bytes) {
  using counters::embedded::JournalEntry;
  const auto entry = unless_malformed([&] { return JournalEntry::decode(bytes); });
  if (!entry) return;
  const std::string encoded = entry->encode();
  REQUIRE(encoded.size() <= bytes.size() && JournalEntry::decode(encoded).encode() == encoded);
}

// A board's index relies on values sorting as their bytes do.
void check_member(std::string_view bytes) {
  const auto fields = unless_malformed([&] { return counters::decode_record(bytes); });
  if (!fields) return;
  REQUIRE(counters::decode_record(counters::encode_record(*fields)) == *fields);
  for (const auto& [name, value] : *fields) {
    const counters::FieldValue& first = fields->begin()->second;
    REQUIRE((counters::encode_value(value) < counters::encode_value(first)) == (value < first));
  }
}

void check_sums(std::string_view bytes) {
  kv::Sums sums;
  if (!unless_malformed([&] { return sums.add_encoded(bytes), true; })) return;
  std::map<std::uint64_t, std::uint64_t> left;
  const auto add = [&](std::string_view encoded, int sign) {
    ByteReader in(encoded);
    for (std::uint64_t index = 0; !in.at_end();) {
      index += in.varint();
      left[index] += static_cast<std::uint64_t>(in.signed_varint()) * sign;
    }
  };
  add(bytes, 1);
  add(sums.encoded(), -1);
  for (const auto& [index, value] : left) REQUIRE(value == 0);
}

void check_office_row(std::string_view bytes) {
  Order order;
  const auto is_sound = unless_malformed([&] {
    backoffice::decode_body(bytes, order);
    for ([[maybe_unused]] const Item& item : order.items) continue;
    return could_be_stored(order);
  });
  if (!is_sound.value_or(false)) return;
  Order again;
  backoffice::decode_body(backoffice::encode_body(order), again);
  REQUIRE(exported(again) == exported(order));
}

void check_blocks(std::string_view input) {
  if (input.starts_with('p')) check_page(input.substr(1));
  if (input.starts_with('n')) check_node(input.substr(1));
  if (input.starts_with('j')) check_journal(input.substr(1));
  if (input.starts_with('m')) check_member(input.substr(1));
  if (input.starts_with('s')) check_sums(input.substr(1));
  if (input.starts_with('o')) check_office_row(input.substr(1));
}

Seeds block_seeds() {
  using counters::FieldChange;
  const em::Record record{sample_order(), 200, 5, /*version_before=*/1};
  std::string leaf;
  em::RecordEntries(record, fixture().fixed).append_for("ada", leaf);
  const em::Record capture{order_with_money(), 200, 5, /*version_before=*/1};
  std::string with_holds;
  em::RecordEntries(capture, fixture().fixed).append_for("ada", with_holds);
  const std::string summary = em::add_up("", em::Node::decode(leaf).entries);
  const std::vector<em::Child> children{{{}, 1, 9, summary},
                                        {{em::Section::kLedger, 600, 4, 2}, 2, 9, summary}};
  Seeds seeds{"p" + fixture().seed_page,
              "n" + leaf,
              "n" + with_holds,
              "n" + em::encode_children(children) + leaf,
              "m" + counters::encode_record({{"a", -12}, {"b", 345}, {"c", "Hello\1"}}),
              "s\1\2\3\4",
              "o" + backoffice::encode_body(sample_order()),
              "o" + backoffice::encode_body(order_with_money()),
              "j" + counters::embedded::JournalEntry{counters::Floors{1, 2, 3}, 5}.encode()};
  const counters::MemberChange change{
      "ada", {{FieldChange::Kind::kAdd, "score", 5}, {FieldChange::Kind::kSet, "city", "Leeds"}}};
  for (const counters::Write& write :
       {counters::Write(counters::AddIncrements{{{"views", "home", -2, 1000}}, "ref"}),
        counters::Write(counters::ChangeMembers{"top", {change}, "ref"}),
        counters::Write(counters::EraseMember{"top", "ada"})})
    seeds.push_back("j" + counters::embedded::JournalEntry{write, 2000}.encode());
  return seeds;
}

}  // namespace

const Target kBlocks{"blocks", check_blocks, block_seeds};

}  // namespace orderbase::fuzz
