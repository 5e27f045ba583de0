#include <map>
#include <set>

#include "store/sharded/engine/engine.h"
#include "store/sharded/read/reads.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kRowsPerRef = 100;

// For each ref, the indexes of its keys by seller.
using KeysBySeller = std::multimap<std::string_view, std::size_t>;
using KeysByRef = std::map<std::string_view, KeysBySeller>;

// Searches one shard.
class OtherBuyerSearch {
 public:
  OtherBuyerSearch(Session& session, std::span<const RefKey> keys, KeysByRef wanted)
      : session_(&session), keys_(keys), wanted_(std::move(wanted)) {}

  std::vector<OtherBuyer> run() && {
    read_range();
    if (!wanted_.empty()) read_each_ref();
    drop_stored_keys();
    return std::move(others_);
  }

 private:
  // The refs in an imported file are mostly consecutive, so one scan usually covers them all.
  void read_range() {
    const Range range{.from = {{std::string(wanted_.begin()->first)}},
                      .to = {{std::string(wanted_.rbegin()->first)}}};
    const std::size_t limit = 2 * wanted_.size();
    const Rows rows = session_->read(Scan{&kRefLookup, range, limit});
    for (const Row& row : rows) match(row);
    const auto unread = rows.size() < limit
                            ? wanted_.end()
                            : wanted_.lower_bound(text_in(rows.back()[RefCell::kRef]));
    wanted_.erase(wanted_.begin(), unread);
  }

  void read_each_ref() {
    std::vector<Query> scans;
    scans.reserve(wanted_.size());
    for (const auto& [ref, sellers] : wanted_)
      scans.emplace_back(Scan{&kRefLookup, {.prefix = {std::string(ref)}}, kRowsPerRef});
    std::vector<Rows> pages = session_->read_all(scans);
    std::size_t next = 0;
    for (const auto& [ref, sellers] : wanted_) {
      RowCursor rows(*session_, std::get<Scan>(scans[next]), std::move(pages[next]));
      for (const Row* row = nullptr; !sellers.empty() && (row = rows.next()) != nullptr;)
        match(*row);
      ++next;
    }
  }

  void match(const Row& row) {
    const auto sellers = wanted_.find(text_in(row[RefCell::kRef]));
    if (sellers == wanted_.end()) return;
    const std::string& buyer = text_in(row[RefCell::kBuyer]);
    const auto [first, end] = sellers->second.equal_range(text_in(row[RefCell::kSeller]));
    for (auto key = first; key != end; ++key) {
      if (keys_[key->second].buyer != buyer)
        others_.push_back({key->second, number_in(row[RefCell::kId]), buyer});
    }
    sellers->second.erase(first, end);
  }

  void drop_stored_keys() {
    if (others_.empty()) return;
    const auto key_of = [&](const OtherBuyer& other) {
      const RefKey& key = keys_[other.key];
      return Key{key.ref, key.buyer, key.seller};
    };
    Lookup lookup{&kRefLookup};
    for (const OtherBuyer& other : others_) lookup.keys.push_back(key_of(other));
    std::set<Key> stored;
    for (const Row& row : session_->read(lookup)) stored.insert(kRefLookup.key_of(row));
    std::erase_if(others_, [&](const OtherBuyer& other) { return stored.contains(key_of(other)); });
  }

  Session* session_;
  std::span<const RefKey> keys_;
  KeysByRef wanted_;
  std::vector<OtherBuyer> others_;
};

}  // namespace

std::vector<OtherBuyer> read_other_buyers(const Shards& shards, std::span<const RefKey> keys) {
  std::map<Shard, KeysByRef> by_shard;
  for (std::size_t i = 0; i < keys.size(); ++i)
    by_shard[shards.of_name(keys[i].ref)][keys[i].ref].emplace(keys[i].seller, i);
  std::vector<OtherBuyer> others;
  for (const auto& part : by_shard) {
    const std::vector<OtherBuyer> found = shards.read(
        part.first, ReadMode::kLatest,
        [&](Session& session) { return OtherBuyerSearch(session, keys, part.second).run(); });
    others.insert(others.end(), found.begin(), found.end());
  }
  return others;
}

}  // namespace orderbase::sharded
