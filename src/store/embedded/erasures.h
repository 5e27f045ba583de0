#pragma once

#include <deque>
#include <vector>

#include "kv/database.h"
#include "store/embedded/page.h"
#include "store/embedded/record.h"

namespace orderbase::embedded {

class LogView;
struct LogStorage;

// The earlier records of erased orders, until a commit writes their pages again without the
// details. The page cache is left as it is, since only a read from before the erasure asks it for
// such a record. For the writer's thread.
class Erasures {
 public:
  // For a record that erases. It reads the earlier ones, so that damage fails only its own batch.
  void add(const Record& erasing, const LogView& log, Position sealed_end);
  void drop_from(Position position);
  bool empty() const { return targets_.empty(); }

  // Changes the `unsealed` pages in place, and the others in `changes`, which also gets a note for
  // the Shredder. All that was sealed before must be committed.
  void carry_out(LogStorage& storage, std::deque<Page>& unsealed, kv::Batch& changes);

 private:
  struct Target {
    Position position;
    Position erased_by;
    bool is_superseded;  // by a record that is durable already
  };

  std::vector<Target> targets_;
};

}  // namespace orderbase::embedded
