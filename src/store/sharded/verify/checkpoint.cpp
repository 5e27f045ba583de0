#include "store/sharded/verify/checkpoint.h"

#include <utility>

#include "base/text.h"
#include "json/fields.h"
#include "json/writer.h"
#include "store/maintenance.h"
#include "store/store.h"

namespace orderbase::sharded {
namespace {

constexpr std::uint64_t kCheckpointFormat = 2;
// With more totals the record would be too large, so an interrupted verify starts again.
constexpr std::size_t kMaxSavedTotals = 5'000;
// Older progress is dropped, because the data may have been damaged since it was checked.
constexpr Timestamp kResumableForMs = Timestamp{3} * 24 * 60 * 60 * 1000;

// The codes of a failed write would mislead the caller: kOverloaded, for one, means that another
// verify is running.
Failure checkpoint_failure(const Error& error) {
  if (error.code == ErrorCode::kUnsupported) return Failure(error);
  if (error.code == ErrorCode::kVersionConflict)
    return Failure("this check had stalled, and another has taken its place");
  return Failure(error.message);
}

}  // namespace

Checkpoint::Checkpoint(Meta& meta, std::string key)
    : record_(meta, std::move(key),
              {.format = kCheckpointFormat,
               .read = [this](const MetaRecord& record) { return read_state(record); },
               .write = [this](json::Writer& out) { write_state(out); }}) {
  const Result<bool> is_taken = record_.try_take();
  if (!is_taken) throw checkpoint_failure(is_taken.error());
  if (!*is_taken) throw Failure(maintenance_is_running());
}

void Checkpoint::save_if_due() {
  if (const Result<> saved = record_.save_if_due(); !saved) throw checkpoint_failure(saved.error());
}

Result<> Checkpoint::read_state(const MetaRecord& record) {
  if (!record.document) return {};
  const json::Value root = record.document->root();
  checked = TRY(json::text_member(root, "checked"));
  // The progress in format 1 has no totals, so it cannot be resumed.
  if (record.format == 1 || record.now - record_.lease().expires > kResumableForMs) return {};
  const std::string after = from_hex(TRY(json::text_member(root, "after"))).value_or("");
  ByteReader in(after);
  progress.after = decode_key(in);
  progress.kind = TRY(json::text_member(root, "kind"));
  progress.step = TRY(json::count_member(root, "step"));
  progress.cursor = TRY(json::text_member(root, "cursor"));
  progress.until = TRY(json::text_member(root, "until"));
  const json::Value report = TRY(json::member(root, "report"));
  progress.report = TRY(parse_verify_report(json::to_string(report)));
  return {};
}

void Checkpoint::write_state(json::Writer& out) const {
  const VerifyProgress none;
  const VerifyProgress& saved = progress.report.totals.size() > kMaxSavedTotals ? none : progress;
  std::string after;
  ByteWriter after_bytes(after);
  encode_key(after_bytes, saved.after);
  out.key("checked").string(checked).key("kind").string(saved.kind).key("step").number(saved.step);
  out.key("after").string(to_hex(after)).key("cursor").string(saved.cursor);
  write_report(out.key("until").string(saved.until).key("report"), saved.report);
}

}  // namespace orderbase::sharded
