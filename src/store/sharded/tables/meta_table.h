#pragma once

#include <span>

#include "store/meta.h"
#include "store/sharded/tables/shards.h"

namespace orderbase::sharded {

// Implements Meta on a table in shard 0.
class MetaTable final : public Meta {
 public:
  explicit MetaTable(const Shards& shards) : shards_(&shards) {}

  Result<MetaPage> read_meta(const MetaQuery& query) override;
  Result<> change_meta(std::span<const MetaChange> changes) override;

  // A server calls this when it starts, because the databases may have been restored while no
  // server was running.
  void begin_incarnation() const;

 private:
  const Shards* shards_;
};

}  // namespace orderbase::sharded
