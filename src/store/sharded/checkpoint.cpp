#include "store/sharded/checkpoint.h"

#include <array>

#include "base/random.h"
#include "base/text.h"
#include "json/document.h"
#include "json/members.h"
#include "json/writer.h"
#include "store/refusals.h"
#include "store/report_json.h"

namespace orderbase::sharded {
namespace {

constexpr std::uint64_t kCheckpointFormat = 2;
// With more, the record would be too large, and an interrupted check starts again.
constexpr std::size_t kMaxSavedTotals = 5'000;
constexpr Timestamp kTermMs = 5'000;
// What a check found longer ago says too little about today.
constexpr Timestamp kResumableForMs = Timestamp{3} * 24 * 60 * 60 * 1000;

}  // namespace

Checkpoint::Checkpoint(Meta& meta, std::string key)
    : meta_(&meta), key_(std::move(key)), holder_(std::to_string(random_number())) {
  save(kTermMs, /*is_first=*/true);
}

Checkpoint::~Checkpoint() {
  static_cast<void>(guarded<void>([this] { save(0, /*is_first=*/false); }));  // or it expires
}

void Checkpoint::save_now_and_then() {
  if (SteadyClock::now() - saved_at_ > std::chrono::seconds(1)) save(kTermMs, /*is_first=*/false);
}

void Checkpoint::load(std::string_view text, Timestamp now) {
  const json::Document record = or_throw(json::Document::parse(text));
  const auto number = [&](auto key) { return or_throw(json::count_member(record.root(), key)); };
  const auto word = [&](auto key) { return or_throw(json::text_member(record.root(), key)); };
  if (number("format") > kCheckpointFormat) {
    throw Failure({ErrorCode::kUnsupported,
                   "the record of the last verify is in a newer format; upgrade orderbase"});
  }
  const auto expires = static_cast<Timestamp>(number("expires"));
  if (expires > now) throw Failure(maintenance_is_running());
  checked = word("checked");
  // The progress in format 1 has no totals.
  if (now - expires > kResumableForMs || number("format") < kCheckpointFormat) return;
  const std::string after = from_hex(word("after")).value_or("");
  ByteReader in(after);
  progress = {word("kind"),
              number("step"),
              decode_key(in),
              word("cursor"),
              word("until"),
              or_throw(parse_verify_report(
                  json::to_string(or_throw(json::member(record.root(), "report")))))};
}

void Checkpoint::save(Timestamp term, bool is_first) {
  const Progress none;
  const Progress& kept = progress.report.totals.size() > kMaxSavedTotals ? none : progress;
  for (Result<> saved = maintenance_is_running(); !saved;) {
    const MetaPage page = or_throw(meta_->read_meta({.prefix = key_, .limit = 1}));
    const MetaEntry stored = page.entries.empty() ? MetaEntry() : page.entries.front();
    if (is_first && !stored.value.empty()) load(stored.value, page.now);
    if (!is_first && stored.value.find(holder_) == std::string::npos)
      throw Failure("this check had stalled, and another has taken its place");

    std::string after;
    ByteWriter after_bytes(after);
    encode_key(after_bytes, kept.after);
    std::string text;
    json::Writer out(text);
    out.begin_object().key("format").number(kCheckpointFormat).key("holder").string(holder_);
    out.key("expires").number(page.now + term).key("checked").string(checked);
    out.key("kind").string(kept.kind).key("step").number(kept.step);
    out.key("after").string(to_hex(after)).key("cursor").string(kept.cursor);
    write_report(out.key("until").string(kept.until).key("report"), kept.report);
    out.end_object();
    saved = meta_->change_meta(std::array{MetaChange{key_, text, stored.version}});
    if (!saved && saved.error().code != ErrorCode::kVersionConflict)
      throw Failure(saved.error().message);
  }
  saved_at_ = SteadyClock::now();
}

}  // namespace orderbase::sharded
