#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "replication/shared_log.h"

namespace orderbase::replication {

// A SharedLog in memory. Each call takes effect in one step, and fails only if it is misused.
class MemoryLog final : public SharedLog {
 public:
  struct Contents {
    std::optional<LogIdentity> identity;
    std::uint64_t first = 1;
    std::map<std::uint64_t, Entry> entries;  // also the trimmed ones, until they are deleted
    std::map<std::uint64_t, Member> members;
  };

  Contents contents() const;
  // Loses every write since contents() gave `earlier`, as a failover to a stale database does.
  void roll_back(Contents earlier);
  // Loses those entries only. The members stay.
  void lose_entries_after(std::uint64_t position);

  std::string address() const override { return "memory"; }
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
  Result<std::unique_lock<std::mutex>> lock_created();
  // These need the mutex.
  const Entry* find(std::uint64_t position) const;
  LogState state() const;

  mutable std::mutex mutex_;
  Contents stored_;
};

}  // namespace orderbase::replication
