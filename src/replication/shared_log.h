#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "replication/entry.h"

// This folder owns the protocol by which servers keep one store through a log in a database; its
// README explains it. It knows nothing of orders, and starts no thread. What it keeps is in memory,
// so a crash loses nothing that the log or a copy has.
namespace orderbase::replication {

// What a log is given once, when it is created.
struct LogIdentity {
  std::uint64_t id = 0;  // random, and not zero
  std::string secret;    // the token with which its members call each other
  // Set if the store began empty on this log. Its entries can then make a copy from nothing.
  std::optional<std::uint64_t> seed;

  bool operator==(const LogIdentity&) const = default;
};

// What a running server last announced.
struct Member {
  std::uint64_t id = 0;    // random for each run of a server
  std::uint64_t beat = 0;  // rises with each announcement
  std::string url;         // empty until it listens
  std::uint64_t position = 0;
  std::uint64_t lag_ms = 0;
  std::uint64_t epoch = 0;  // the last that it began
  bool claims_lead = false;
  bool is_ready = false;  // its copy is healthy, and agrees with the log

  bool operator==(const Member&) const = default;
};

struct LogState {
  std::uint64_t id = 0;
  std::uint64_t first = 1;  // the entries before it are trimmed
  EntryHead last;           // the origin, if there is no entry yet
  std::vector<Member> members;
};

// Entries, members and an identity, in a database that keeps them safe. Safe from any thread, and
// no call waits for another thread's.
//
// A write is as durable as the database can make it when it returns. After an error, whose code is
// kUnavailable, it may have been done, or may yet be done later. Each call gives up after a few
// seconds without an answer, and the next one connects again. A log in a newer format gives
// kUnsupported. An entry that fails its checksum is an error that names its position.
class SharedLog {
 public:
  virtual ~SharedLog() = default;

  // Such as "db1:3306/shop", for messages. It has no password.
  virtual std::string address() const = 0;

  // Returns nothing if the log has not been created. It creates nothing.
  virtual Result<std::optional<LogIdentity>> identity() = 0;
  // Creates the log unless it exists, and returns the identity that it has. The other methods fail
  // before that.
  virtual Result<LogIdentity> create(const LogIdentity& wanted) = 0;

  // Stores the entry, of any size and in one step, if its position is free and the log has the
  // entry that it follows. At position 1, the log must have that id and be untrimmed. Returns
  // whether the position now durably has this entry's tag, so it is safe to repeat.
  virtual Result<bool> append(const Entry& entry) = 0;
  // Returns whole, consecutive entries from `from`, up to about `max_bytes` and at least one.
  // Returns none if that position is free or trimmed.
  virtual Result<std::vector<Entry>> read(std::uint64_t from, std::size_t max_bytes) = 0;
  virtual Result<std::optional<EntryHead>> read_head(std::uint64_t position) = 0;
  // Replaces an entry's changes in one step, and leaves nothing of the old ones. Returns false if
  // the position has no entry with `checksum_before`.
  virtual Result<bool> rewrite(const Entry& entry, std::uint64_t checksum_before) = 0;

  // Stores the member, unless it is stored with a higher beat. It then reads the state from the
  // primary that took that write, so the state has every write that had returned by then. No
  // member's position in it is of an entry that was appended after `last` was read.
  virtual Result<LogState> announce(const Member& member) = 0;
  // The same without the write, so a primary that has been replaced may answer.
  virtual Result<LogState> inspect() = 0;
  // Removes the member, unless it is stored with a higher beat: it may hold a lease by then.
  virtual Result<> forget(std::uint64_t member_id, std::uint64_t beat) = 0;

  // Raises `first`, never lowers it, and deletes nothing. The position must have an entry.
  virtual Result<> trim(std::uint64_t first) = 0;
  // Deletes the lowest few trimmed entries, quickly enough not to hold up an append. Returns
  // whether more are left.
  virtual Result<bool> delete_trimmed() = 0;
};

}  // namespace orderbase::replication
