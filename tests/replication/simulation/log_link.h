#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "replication/shared_log.h"
#include "replication/simulation/world.h"

namespace orderbase::replication::simulation {

// One server's way to the log's database, with its delays and failures.
class LogLink final : public SharedLog {
 public:
  LogLink(World& world, const Machine& machine, Step step)
      : world_(world), machine_(machine), step_(std::move(step)) {}

  std::string address() const override { return world_.log.address(); }
  Result<std::optional<LogIdentity>> identity() override;
  Result<LogIdentity> create(const LogIdentity& wanted) override;
  Result<bool> append(const Entry& entry) override;
  Result<std::vector<Entry>> read(std::uint64_t from, std::size_t max_bytes) override;
  Result<std::optional<EntryHead>> read_head(std::uint64_t position) override;
  Result<bool> rewrite(const Entry& entry, std::uint64_t checksum_before) override;
  Result<LogState> announce(const Member& member) override;
  Result<LogState> inspect() override;
  Result<> forget(std::uint64_t member_id, std::uint64_t beat) override;
  Result<> trim(std::uint64_t first) override;
  Result<bool> delete_trimmed() override;

 private:
  // A request must own its arguments, because it may arrive after the call has failed.
  template <typename Request>
  std::invoke_result_t<Request, World&> send(Call call, const Request& request);
  template <typename Request>
  std::invoke_result_t<Request, World&> exchange(Call call, const Request& request);
  std::optional<Trap> next_mishap(Call call);
  void travel();
  Error fail(std::string_view event);

  World& world_;
  const Machine& machine_;
  Step step_;
};

}  // namespace orderbase::replication::simulation
