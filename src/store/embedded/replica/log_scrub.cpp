#include "store/embedded/replica/log_scrub.h"

#include <utility>
#include <vector>

#include "kv/commit_log.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

using Records = std::map<Position, std::string>;

constexpr std::size_t kScrubReadBytes = std::size_t{256} << 10;

std::string with_records(std::uint64_t number, std::string_view bytes, const Records& records) {
  Page page(number, std::string(bytes));
  const auto end = records.lower_bound(page.end());
  for (auto record = records.lower_bound(page.position(0)); record != end; ++record)
    page = page.with_record(record->first % kPageRecords, record->second);
  return page.bytes();
}

std::string scrubbed(std::string_view changes, const Records& records) {
  std::string result;
  for (kv::Change change : kv::decode_changes(changes)) {
    std::string value;
    if (change.value && change.family == kLogFamily) {
      value = with_records(ByteReader(change.key).fixed(), *change.value, records);
      change.value = value;
    } else if (change.value && change.family == kStateFamily && change.key == kOpenPageKey) {
      ByteReader in(*change.value);
      const std::uint64_t number = in.fixed();
      value = page_key(number) + with_records(number, in.rest(), records);
      change.value = value;
    }
    kv::encode_change(result, change);
  }
  return result;
}

// The first position in [from, last] whose open page is not before `page`. The last one's is not.
Result<std::uint64_t> first_entry_with(replication::SharedLog& log, std::uint64_t page,
                                       std::uint64_t from, std::uint64_t last) {
  while (from < last) {
    const std::uint64_t middle = from + (last - from) / 2;
    const std::optional<replication::EntryHead> head = TRY(log.read_head(middle));
    if (head && head->mark >= page) {
      last = middle;
    } else {
      from = middle + 1;
    }
  }
  return from;
}

// Scrubs the entries from `from` to the one that closes the page, and returns that one's head.
Result<replication::EntryHead> scrub_page(replication::SharedLog& log, std::uint64_t page,
                                          std::uint64_t from, const Records& records,
                                          const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const std::vector<replication::Entry> entries = TRY(log.read(from, kScrubReadBytes));
    if (entries.empty()) return Error{ErrorCode::kUnavailable, "the log was trimmed meanwhile"};
    for (const replication::Entry& entry : entries) {
      const replication::Entry clean{entry.head, scrubbed(entry.changes, records)};
      // If another server has rewritten it meanwhile, it is read again.
      if (clean.changes != entry.changes && !TRY(log.rewrite(clean, entry.checksum()))) break;
      if (entry.head.mark > page) return entry.head;
      ++from;
    }
  }
  return Error{ErrorCode::kUnavailable, "the server is stopping"};
}

}  // namespace

void RecentErasures::add(std::string_view marker) {
  constexpr std::size_t kMaxBytes = std::size_t{64} << 10;
  bytes += sizeof(std::string) + markers.emplace_back(marker).size();
  for (; bytes > kMaxBytes && markers.size() > 1; markers.pop_front())
    bytes -= sizeof(std::string) + markers.front().size();
}

Result<> scrub_shared_log(replication::SharedLog& log, const replication::EntryHead& copy_last,
                          const Records& records, const std::stop_token& stop) {
  // Without a mark, no order has been written since the store took on the log.
  if (records.empty() || copy_last.mark == 0) return {};
  std::uint64_t from = TRY(log.inspect()).first;
  if (from > copy_last.position) return {};
  // A log that has gone on without this copy's commits has other orders at these positions.
  if (TRY(log.read_head(copy_last.position)) != copy_last)
    return Error{ErrorCode::kUnavailable, "the log lacks this copy's latest entries"};
  for (auto next = records.begin(); next != records.end();) {
    const std::uint64_t page = next->first / kPageRecords;
    from = TRY(first_entry_with(log, page, from, copy_last.position));
    const replication::EntryHead closing = TRY(scrub_page(log, page, from, records, stop));
    from = closing.position;
    next = records.lower_bound(closing.mark * kPageRecords);
  }
  return {};
}

}  // namespace orderbase::embedded
