#include "store/mysql/copier.h"

#include <algorithm>

#include "store/mysql/schemas.h"
#include "store/sharded/tables.h"

namespace orderbase::mysql {
namespace {

constexpr std::size_t kRowsAPage = 2000;
constexpr std::size_t kMaxTextBytesInAPage = std::size_t{4} << 10;  // longer ones go one by one

const Table& table_named(std::string_view name) {
  const std::vector<const Table*>& all = sharded::tables();
  const auto found = std::ranges::find(all, name, &Table::name);
  if (found == all.end()) throw MalformedBytes("a move's log names an unknown table");
  return **found;
}

}  // namespace

Copier::Page Copier::copy_page(const Table& table, const Key& after) {
  const sharded::Scan scan{.table = &table,
                           .range = {.from = sharded::excluding(after)},
                           .limit = kRowsAPage,
                           .max_text_bytes = kMaxTextBytesInAPage};
  Rows originals = source_.read(scan);
  Rows copies = target_.read(scan);
  Page page;
  for (const Rows* rows : {&originals, &copies}) {
    if (rows->size() < kRowsAPage) continue;
    const Key last = table.key_of(rows->back());
    page.last = std::min(page.last.value_or(last), last);
  }
  for (Rows* rows : {&originals, &copies}) {
    while (page.last && !rows->empty() && table.key_of(rows->back()) > *page.last) rows->pop_back();
  }
  page.differing = reconcile(table, std::move(originals), std::move(copies));
  return page;
}

Copier::Keys Copier::copy_touched(std::uint64_t last_commit) {
  constexpr std::size_t kPartsAtOnce = 64;
  Keys all;
  for (Key after;;) {
    const Rows parts = source_.read(sharded::Scan{
        &kTouched, {.from = sharded::excluding(after), .to = {{last_commit}}}, kPartsAtOnce});
    if (parts.empty()) return all;
    std::map<const Table*, std::vector<Key>> touched;
    std::vector<Key> done;
    for (const Row& part : parts) {
      done.push_back(kTouched.key_of(part));
      for (ByteReader in(sharded::text_in(part.back())); !in.at_end();) {
        const Table* table = &table_named(in.sized());
        all[table].insert(touched[table].emplace_back(sharded::decode_key(in)));
      }
    }
    for (const auto& [table, keys] : touched) {
      for (auto next = keys.begin(); next != keys.end();) {
        const auto end = next + std::min<std::ptrdiff_t>(kRowsAPage, keys.end() - next);
        copy_keys(*table, {std::exchange(next, end), end}, kMaxTextBytesInAPage);
      }
    }
    source_.erase(kTouched, done);
    after = done.back();
  }
}

std::vector<Key> Copier::copy_keys(const Table& table, std::vector<Key> keys,
                                   std::size_t max_text_bytes) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  const sharded::Query lookup = sharded::Lookup{&table, std::move(keys), max_text_bytes};
  Rows originals = source_.read(lookup);
  return reconcile(table, std::move(originals), target_.read(lookup));
}

// Returns the keys that it had to write.
std::vector<Key> Copier::reconcile(const Table& table, Rows originals, Rows copies) {
  std::map<Key, Row> extra;
  for (Row& row : copies) {
    Key key = table.key_of(row);
    extra.emplace(std::move(key), std::move(row));
  }
  std::vector<Key> written;
  Rows missing;
  for (Row& row : originals) {
    Key key = table.key_of(row);
    const auto copy = extra.extract(key);
    if (std::ranges::any_of(row, sharded::is_left_out)) {
      if (!copy_keys(table, {key}, sharded::kWholeTexts).empty()) written.push_back(std::move(key));
    } else if (copy.empty() || copy.mapped() != row) {
      written.push_back(std::move(key));
      missing.push_back(std::move(row));
    }
  }
  const std::size_t first_extra = written.size();
  for (const auto& [key, row] : extra) written.push_back(key);
  target_.erase(table, std::span(written).subspan(first_extra));
  target_.replace(table, std::move(missing));
  target_.run();
  return written;
}

}  // namespace orderbase::mysql
