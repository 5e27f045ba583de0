#include "store/embedded/erasures.h"

#include <algorithm>
#include <memory>
#include <span>

#include "orders/erase.h"
#include "store/embedded/keys.h"
#include "store/embedded/log.h"

namespace orderbase::embedded {
namespace {

// Past this, superseded records are committed ahead, so that a long history of large versions is
// never in memory at once.
constexpr std::size_t kMaxRewrittenBytes = std::size_t{4} << 20;

template <typename Targets>
Page stripped(const Page& page, const Targets& targets, Vocabulary& vocabulary) {
  Page result(page.number(), "");
  for (std::size_t index = 0; index < page.size(); ++index) {
    const Position position = page.position(index);
    if (std::ranges::none_of(targets, [&](const auto& one) { return one.position == position; })) {
      result.append(page.record(index));
      continue;
    }
    Record record = decode_record(page.record(index), position, vocabulary);
    strip_details(record.order);
    std::string bytes;
    encode_record(bytes, record, "", vocabulary);
    result.append(bytes);
  }
  return result;
}

}  // namespace

void Erasures::add(const Record& erasing, const LogView& log, Position sealed_end) {
  Position later = erasing.position;
  for (std::optional<Position> at = erasing.previous; at;) {
    if (*at >= later) throw MalformedBytes("the records of an order form a circle");
    const Record record = log.at(*at);
    if (record.order.is_just_erased()) return;
    // Also one without details: it may have lost them ahead of a commit that failed.
    targets_.push_back({*at, erasing.position, later < sealed_end});
    later = *std::exchange(at, record.previous);
  }
}

void Erasures::drop_from(Position position) {
  std::erase_if(targets_, [position](const Target& one) { return one.erased_by >= position; });
}

void Erasures::carry_out(LogStorage& storage, std::deque<Page>& unsealed, kv::Batch& changes) {
  std::vector<Target> targets = std::exchange(targets_, {});
  std::ranges::sort(targets, {}, &Target::position);
  std::string rewritten_pages;
  std::size_t bytes = 0;
  std::size_t bytes_ahead = 0;
  auto ahead = std::make_unique<kv::Batch>();
  for (std::span<const Target> rest = targets; !rest.empty();) {
    const std::uint64_t number = rest.front().position / kPageRecords;
    const std::span<const Target> here(
        rest.begin(),
        std::ranges::lower_bound(rest, (number + 1) * kPageRecords, {}, &Target::position));
    rest = rest.subspan(here.size());
    if (number >= unsealed.front().number()) {
      Page& page = *std::ranges::lower_bound(unsealed, number, {}, &Page::number);
      page = stripped(page, here, storage.vocabulary);
      continue;
    }
    const std::string key = page_key(number);
    const Page page =
        stripped({number, storage.db.get(storage.pages, key).value()}, here, storage.vocabulary);
    ByteWriter(rewritten_pages).varint(number);
    const bool goes_ahead =
        bytes >= kMaxRewrittenBytes && std::ranges::all_of(here, &Target::is_superseded);
    (goes_ahead ? *ahead : changes).put(storage.pages, key, page.bytes());
    (goes_ahead ? bytes_ahead : bytes) += page.bytes().size();
    if (bytes_ahead < kMaxRewrittenBytes) continue;
    storage.db.commit(*std::exchange(ahead, std::make_unique<kv::Batch>()));
    bytes_ahead = 0;
  }
  if (bytes_ahead > 0) storage.db.commit(*ahead);
  changes.put(storage.state, fixed_key(kErasedPrefix, unsealed.back().end()), rewritten_pages);
}

}  // namespace orderbase::embedded
