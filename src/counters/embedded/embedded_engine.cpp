#include <utility>

#include <fmt/core.h>

#include "counters/embedded/boards.h"
#include "counters/embedded/cleaning.h"
#include "counters/embedded/counts.h"
#include "counters/embedded/open.h"
#include "counters/embedded/writer.h"
#include "kv/failures.h"

namespace orderbase::counters::embedded {
namespace {

constexpr std::uint64_t kFormat = 1;

Result<> check_format(kv::Database& db) {
  const kv::Family family = db.family(kv::Usage::kSmall, kJournalFamily);
  const std::optional<std::string> stored = db.get(family, kFormatKey);
  if (!stored) {
    kv::Batch batch;
    batch.put(family, kFormatKey, numbered("", kFormat, 8));
    db.commit(batch);
    return {};
  }
  const std::uint64_t format = ByteReader(*stored).fixed();
  if (format <= kFormat) return {};
  return Error{ErrorCode::kUnsupported,
               fmt::format("the counters are in format {}, which is newer than this orderbase "
                           "knows (format {}); upgrade orderbase",
                           format, kFormat)};
}

class EmbeddedEngine final : public Engine {
 public:
  EmbeddedEngine(std::shared_ptr<kv::Database> database, const Options& options)
      : database_(std::move(database)), state_(Families(*database_)), writer_(state_, options) {}

  void write(Write write, Timestamp now, Done done) override {
    writer_.submit({std::move(write), now}, std::move(done));
  }

  Result<std::vector<std::string>> names(Collection collection, std::string_view after,
                                         std::size_t limit) override {
    kv::Range range = kv::Range::with_prefix(head_key(collection, ""));
    range.from = head_key(collection, after) + '\0';
    return read<std::vector<std::string>>([&] {
      std::vector<std::string> keys = state_.keys(range, limit);
      for (std::string& key : keys) key.erase(0, 1);
      return keys;
    });
  }

  Result<std::optional<Extent>> extent(std::string_view name) override {
    return read<std::optional<Extent>>([&] {
      const std::optional<CounterHead> head = find_counter(state_, std::string(name));
      return head ? std::optional(head->extent) : std::nullopt;
    });
  }

  Result<std::vector<Bucket>> buckets(std::string_view name, std::string_view member,
                                      const Span& span) override {
    return kv::guarded<std::vector<Bucket>>(
        [&] { return read_buckets(state_, std::string(name), std::string(member), span); });
  }

  Result<> visit_members(std::string_view name, std::span<const Span> spans,
                         const MemberVisitor& visit) override {
    return kv::guarded<void>([&] {
      embedded::visit_members(state_, std::string(name), spans, visit);
      return Result<>();
    });
  }

  Result<BoardPage> page(const BoardQuery& query) override {
    return read<BoardPage>([&] { return read_page(state_, query); });
  }

  Result<std::optional<RankedMember>> member(std::string_view board, std::string_view member,
                                             const Sorting& sorting) override {
    return read<std::optional<RankedMember>>(
        [&] { return read_member(state_, board, member, sorting); });
  }

  Result<Floors> floors() override {
    return read<Floors>([&] { return state_.progress().floors; });
  }

  Result<> clean(const Floors& floors, Timestamp now, const std::stop_token& stop) override {
    TRY(writer_.raise_floors(floors));
    return kv::guarded<void>([&] {
      remove_garbage(state_.families(), floors, now, stop);
      return Result<>();
    });
  }

 private:
  template <typename T, typename Reader>
  Result<T> read(const Reader& reader) const {
    return kv::guarded<T>([&] {
      const std::shared_lock lock = state_.lock_to_read();
      return reader();
    });
  }

  std::shared_ptr<kv::Database> database_;
  State state_;
  Writer writer_;
};

}  // namespace

Result<std::unique_ptr<Engine>> open_engine(std::shared_ptr<kv::Database> database,
                                            const Options& options) {
  return kv::guarded<std::unique_ptr<Engine>>([&]() -> Result<std::unique_ptr<Engine>> {
    TRY(check_format(*database));
    return std::make_unique<EmbeddedEngine>(std::move(database), options);
  });
}

}  // namespace orderbase::counters::embedded
