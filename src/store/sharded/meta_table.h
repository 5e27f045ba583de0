#pragma once

#include <span>

#include "store/meta.h"
#include "store/sharded/shards.h"

namespace orderbase::sharded {

// A store's Meta, in its first shard.
class MetaTable final : public Meta {
 public:
  explicit MetaTable(const Shards& shards) : shards_(&shards) {}

  Result<MetaPage> read_meta(const MetaQuery& query) override;
  Result<> change_meta(std::span<const MetaChange> changes) override;

  // For a server that starts: the databases may have been restored while none ran.
  void begin_incarnation() const;

 private:
  const Shards* shards_;
};

}  // namespace orderbase::sharded
