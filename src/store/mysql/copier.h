#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "store/mysql/script.h"

namespace orderbase::mysql {

// Makes one schema's rows those of another, which is being written to.
class Copier {
 public:
  using Keys = std::map<const Table*, std::set<Key>>;

  struct Page {
    std::vector<Key> differing;
    std::optional<Key> last;  // nothing at the end of the table
  };

  Copier(Script source, Script target) : source_(std::move(source)), target_(std::move(target)) {}

  // Both sides are read, so a page that is there already costs no write.
  Page copy_page(const Table& table, const Key& after);
  // Copies the rows that commits up to this one have logged, and returns their keys.
  Keys copy_touched(std::uint64_t last_commit);

 private:
  std::vector<Key> reconcile(const Table& table, Rows originals, Rows copies);
  std::vector<Key> copy_keys(const Table& table, std::vector<Key> keys, std::size_t max_text_bytes);

  Script source_;
  Script target_;
};

}  // namespace orderbase::mysql
