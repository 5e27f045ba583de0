#include "store/sharded/tables/meta_table.h"

#include <array>
#include <map>

#include "base/identity.h"
#include "base/text.h"
#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

constexpr std::size_t kMetaBytesPerPage = std::size_t{4} << 20;

// The empty name is free, because no record may have it.
const Key kIncarnationKey{""};

std::uint64_t incarnation_in(const Rows& rows) {
  return rows.empty() ? 0 : parse_unsigned(text_in(rows.front()[1])).value_or(0);
}

std::uint64_t version_of(std::string_view value, std::uint64_t incarnation) {
  return hash_of(value, incarnation) | 1U;
}

}  // namespace

Result<MetaPage> MetaTable::read_meta(const MetaQuery& query) {
  // UTF-8 never contains 0xff, so this bound is above every name with the prefix.
  const Range range{
      .from = query.prefix > query.after ? Bound{{query.prefix}} : excluding({query.after}),
      .to = excluding({query.prefix + '\xff'})};
  const auto read = [&](Session& session) {
    const std::vector<Rows> found = session.read_all(std::array<Query, 2>{
        Lookup{&kMeta, {kIncarnationKey}}, Scan{&kMeta, range, query.limit, /*is_descending=*/false,
                                                kMetaBytesPerPage / query.limit}});
    MetaPage page{.now = session.now(), .incarnation = incarnation_in(found[0])};
    for (Row row : found[1]) {
      const bool is_large = is_left_out(row[1]);
      if (is_large) row = session.read(Lookup{&kMeta, {{row[0]}}}).at(0);
      page.entries.push_back(
          {text_in(row[0]), text_in(row[1]), version_of(text_in(row[1]), page.incarnation)});
      if (is_large) break;
    }
    return page;
  };
  return guarded<MetaPage>([&] { return shards_->read(0, ReadMode::kSnapshot, read); });
}

Result<> MetaTable::change_meta(std::span<const MetaChange> changes) {
  Lookup records{&kMeta};
  for (const MetaChange& change : changes) {
    TRY(validate(change));
    records.keys.push_back({change.key});
  }
  const auto write = [&](Transaction& transaction) -> Result<> {
    const std::vector<Rows> found =
        transaction.read_all(std::array<Query, 2>{Lookup{&kMeta, {kIncarnationKey}}, records});
    std::map<std::string, std::uint64_t> versions;
    for (const Row& row : found[1])
      versions[text_in(row[0])] = version_of(text_in(row[1]), incarnation_in(found[0]));
    for (const MetaChange& change : changes) {
      if (versions[change.key] != change.if_version) return meta_conflict(change);
      if (change.value) {
        transaction.put(kMeta, {change.key, *change.value});
      } else {
        transaction.erase(kMeta, {change.key});
      }
    }
    transaction.commit();
    return {};
  };
  return guarded<void>([&] { return shards_->write(0, write); });
}

void MetaTable::begin_incarnation() const {
  shards_->write(0, [](Transaction& transaction) {
    transaction.put(kMeta, joined(kIncarnationKey, {std::to_string(random_number())}));
    transaction.commit();
  });
}

}  // namespace orderbase::sharded
