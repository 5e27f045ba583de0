#include "store/embedded/erasures.h"

#include <exception>
#include <map>
#include <string>
#include <vector>

#include "base/random.h"
#include "orders/erase.h"
#include "store/embedded/keys.h"

namespace orderbase::embedded {
namespace {

// Of one commit, which those of orders wait behind.
constexpr std::size_t kMaxRewrittenBytes = std::size_t{512} << 10;

Page with_record(const Page& page, std::size_t index, std::string_view record) {
  Page result(page.number(), "");
  for (std::size_t i = 0; i < page.size(); ++i) result.append(i == index ? record : page.record(i));
  return result;
}

class PageRewriter {
 public:
  explicit PageRewriter(LogStorage& storage) : storage_(storage) {}

  // Returns false if it was stopped.
  bool strip_orders_in(std::string_view note, const std::stop_token& stop) {
    for (ByteReader in(note); !in.at_end();) {
      for (std::optional<Position> at = in.varint(); at; at = strip_record(*at)) {
        if (stop.stop_requested()) return false;
        if (bytes_ >= kMaxRewrittenBytes) commit();
      }
    }
    return true;
  }

  void remove_note(std::string_view key) { bytes_ += notes_.emplace_back(key).size(); }

  // Each commit tells the Shredder of its own pages.
  void commit() {
    if (pages_.empty() && notes_.empty()) return;
    kv::Batch changes;
    std::string numbers;
    for (const auto& [number, page] : pages_) {
      changes.put(storage_.pages, page_key(number), page.bytes());
      ByteWriter(numbers).varint(number);
    }
    changes.put(storage_.state, fixed_key(kErasedPrefix, random_number()), numbers);
    for (const std::string& key : notes_) changes.erase(storage_.state, key);
    storage_.db.commit(changes);
    storage_.unfinished_erasures -= notes_.size();
    pages_.clear();
    notes_.clear();
    bytes_ = 0;
  }

 private:
  // Returns the position of the order's record before.
  std::optional<Position> strip_record(Position position) {
    const std::uint64_t number = position / kPageRecords;
    const std::size_t index = position % kPageRecords;
    const Page page = pages_.contains(number) ? pages_.at(number) : storage_.read_page(number);
    if (page.record(index).empty()) return std::nullopt;  // a rebuild has given it up
    Record record = decode_record(page.record(index), position, storage_.vocabulary);
    if (record.previous >= position) throw MalformedBytes("the records of an order form a circle");
    strip_details(record.order);
    std::string bytes;
    // The books were offered each of its texts before, so this only reads them.
    encode_record(bytes, record, "", storage_.vocabulary);
    if (bytes != page.record(index)) {
      const auto changed = pages_.insert_or_assign(number, with_record(page, index, bytes)).first;
      bytes_ += sizeof(Page) + changed->second.bytes().size();
    }
    return record.previous;
  }

  LogStorage& storage_;
  std::map<std::uint64_t, Page> pages_;
  std::vector<std::string> notes_;
  std::size_t bytes_ = 0;
};

}  // namespace

void finish_erasures(LogStorage& storage, const std::stop_token& stop) {
  if (storage.unfinished_erasures == 0) return;
  PageRewriter rewriter(storage);
  std::exception_ptr failure;
  for (kv::Cursor note = storage.db.scan(storage.state, kv::Range::with_prefix(kErasingPrefix));
       note.valid(); note.next()) {
    try {
      if (!rewriter.strip_orders_in(note.value(), stop)) break;
      rewriter.remove_note(note.key());
    } catch (const std::runtime_error&) {
      failure = std::current_exception();
    }
  }
  rewriter.commit();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace orderbase::embedded
