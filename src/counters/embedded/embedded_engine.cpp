#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "counters/embedded/boards.h"
#include "counters/embedded/counts.h"
#include "counters/embedded/maintenance.h"
#include "counters/embedded/open.h"
#include "counters/embedded/writer.h"
#include "kv/commit_log.h"
#include "kv/failures.h"
#include "kv/local_writer.h"
#include "kv/reopenable.h"

namespace orderbase::counters::embedded {
namespace {

constexpr std::uint64_t kFormat = 1;

Result<> check_format(kv::Database& db) {
  const kv::Family family = db.family(kv::Usage::kSmall, kJournalFamily);
  const std::optional<std::string> stored = db.get(family, kFormatKey);
  if (!stored) {
    kv::WriteBatch batch;
    batch.put(family, kFormatKey, numbered("", kFormat, 8));
    db.local().write(batch);
    return {};
  }
  const std::uint64_t format = ByteReader(*stored).fixed();
  if (format <= kFormat) return {};
  return Error{ErrorCode::kUnsupported,
               fmt::format("the counters are in format {}, which is newer than this orderbase "
                           "knows (format {}); upgrade orderbase",
                           format, kFormat)};
}

// What lasts as long as one opening of the database.
struct OpenEngine {
  OpenEngine(kv::Database& db, const Options& options)
      : state(Families(db)), writer(state, options) {}

  void catch_up(std::span<const kv::Change> changes) {
    const bool has_new_entries =
        std::ranges::find(changes, kJournalFamily, &kv::Change::family) != changes.end();
    writer.follow(has_new_entries);
  }

  State state;
  Writer writer;
};

class EmbeddedEngine final : public Engine {
 public:
  EmbeddedEngine(std::shared_ptr<kv::Database> database, const Options& options)
      : database_(std::move(database)),
        engine_(database_->recovery(), [this, options]() -> Result<std::unique_ptr<OpenEngine>> {
          TRY(check_format(*database_));
          return std::make_unique<OpenEngine>(*database_, options);
        }) {}

  Result<> open() { return engine_.open(); }

  void write(Write write, Timestamp now, Done done) override {
    const auto engine = engine_.try_acquire();
    if (!engine) return done(engine.error());
    (*engine)->writer.submit({std::move(write), now}, std::move(done));
  }

  Result<std::vector<std::string>> names(Collection collection, std::string_view after,
                                         std::size_t limit) override {
    kv::Range range = kv::Range::with_prefix(head_key(collection, ""));
    range.from = head_key(collection, after) + '\0';
    return read<std::vector<std::string>>([&](const State& state) {
      std::vector<std::string> keys = state.keys(range, limit);
      for (std::string& key : keys) key.erase(0, 1);
      return keys;
    });
  }

  Result<std::optional<Extent>> extent(std::string_view name) override {
    return read<std::optional<Extent>>([&](const State& state) {
      const std::optional<CounterHead> head = find_counter(state, std::string(name));
      return head ? std::optional(head->extent) : std::nullopt;
    });
  }

  Result<std::vector<Bucket>> buckets(std::string_view name, std::string_view member,
                                      const BucketRange& span) override {
    const auto engine = TRY(engine_.acquire());
    return kv::guarded<std::vector<Bucket>>(
        [&] { return read_buckets(engine->state, std::string(name), std::string(member), span); });
  }

  Result<> visit_members(std::string_view name, std::span<const BucketRange> spans,
                         const MemberVisitor& visit) override {
    const auto engine = TRY(engine_.acquire());
    return kv::guarded<void>([&] {
      embedded::visit_members(engine->state, std::string(name), spans, visit);
      return Result<>();
    });
  }

  Result<BoardPage> page(const BoardQuery& query) override {
    return read<BoardPage>([&](const State& state) { return read_page(state, query); });
  }

  Result<std::optional<RankedMember>> member(std::string_view board, std::string_view member,
                                             const Sorting& sorting) override {
    return read<std::optional<RankedMember>>(
        [&](const State& state) { return read_member(state, board, member, sorting); });
  }

  Result<Floors> floors() override {
    return read<Floors>([](const State& state) { return state.replay_state().floors; });
  }

  Result<> clean(const Floors& floors, Timestamp now, const std::stop_token& stop) override {
    const auto engine = TRY(engine_.acquire());
    const bool is_follower = !database_->commit_log().check_open();
    if (!is_follower) TRY(engine->writer.raise_floors(floors));
    return kv::guarded<void>([&] {
      // A follower keeps to the leader's floors and clock, on which later entries depend.
      const auto [reached, at] =
          is_follower ? engine->writer.checkpointed_floors() : Writer::Cleaning{floors, now};
      const kv::EitherStop either(stop, engine.closing);
      remove_garbage(engine->state.families(), reached, at, either.token());
      return Result<>();
    });
  }

 private:
  template <typename T, typename Reader>
  Result<T> read(const Reader& reader) const {
    const auto engine = TRY(engine_.acquire());
    return kv::guarded<T>([&] {
      const std::shared_lock lock = engine->state.lock_to_read();
      return reader(engine->state);
    });
  }

  std::shared_ptr<kv::Database> database_;
  kv::Reopenable<OpenEngine> engine_;
};

}  // namespace

Result<std::unique_ptr<Engine>> open_engine(std::shared_ptr<kv::Database> database,
                                            const Options& options) {
  auto engine = std::make_unique<EmbeddedEngine>(std::move(database), options);
  TRY(engine->open());
  return engine;
}

}  // namespace orderbase::counters::embedded
