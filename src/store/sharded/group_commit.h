#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "orders/lifecycle.h"
#include "store/sharded/heads.h"
#include "store/sharded/portion.h"
#include "store/vitals.h"

namespace orderbase::sharded {

class Workspace;

// Decides and commits portions of several batches in one transaction. Safe from any thread.
class GroupCommit {
 public:
  struct Settings {
    Lifecycle lifecycle;
    Clock clock;
    std::size_t max_batch_bytes;
    std::uint64_t first_sequence;
  };

  struct Member {
    const Batch* batch;
    const Portion* portion;
    // The outcomes of the portion's commands. Nothing if it is to come again, because the
    // transaction was full.
    std::optional<BatchResult> result;
  };

  GroupCommit(const Shards& shards, Heads& heads, Settings settings);

  void run(Shard shard, std::vector<Member>& members);
  Vitals vitals() const { return sizes_.vitals(); }

 private:
  void attempt(Transaction& transaction, Shard shard, std::vector<Member>& members,
               std::vector<std::string>& cache_keys);
  BatchResult decide_portion(Workspace& workspace, const Batch& batch, const Portion& portion,
                             std::size_t& weight) const;

  const Shards* shards_;
  Heads* heads_;
  Settings settings_;
  std::atomic<std::uint64_t> last_sequence_;
  CommitSizes sizes_;
};

}  // namespace orderbase::sharded
