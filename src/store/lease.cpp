#include "store/lease.h"

#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/identity.h"
#include "json/fields.h"

namespace orderbase {

void Lease::take(std::string new_holder, Timestamp now, Timestamp term_ms) {
  holder = std::move(new_holder);
  expires = now + term_ms;
}

void Lease::renew(Timestamp now, Timestamp term_ms) {
  if (expires - now <= term_ms - term_ms / 5) expires = now + term_ms;
}

std::string unique_lease_holder() {
  return fmt::format("{}/{:016x}", process_name(), random_number());
}

void write_lease(json::Writer& out, const Lease& lease) {
  out.key("holder").string(lease.holder).key("expires").number(lease.expires);
}

Result<Lease> read_lease(json::Value object) {
  // Format 1 of the Kafka publisher's record has "until" in place of "expires".
  const std::string_view key = object.find("expires") ? "expires" : "until";
  Lease lease;
  lease.holder = TRY(json::text_member(object, "holder"));
  lease.expires = static_cast<Timestamp>(TRY(json::count_member(object, key)));
  return lease;
}

Timestamp monotonic_time() {
  const auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
}

LeasedRecord::LeasedRecord(Meta& meta, std::string key, State state, Clock local_clock)
    : meta_(&meta),
      key_(std::move(key)),
      state_(std::move(state)),
      local_clock_(std::move(local_clock)) {}

Result<bool> LeasedRecord::try_take() {
  return update(Action::kTake);
}

Result<> LeasedRecord::save() {
  if (TRY(update(Action::kRenew))) return {};
  return Error{ErrorCode::kVersionConflict, "another server has taken over"};
}

Result<> LeasedRecord::save_if_due() {
  if (local_clock_() - written_at_ < kMetaLeaseRenewal.count()) return {};
  return save();
}

void LeasedRecord::release() {
  static_cast<void>(update(Action::kRelease));
}

std::string LeasedRecord::holder_process() const {
  return lease_.holder.substr(0, lease_.holder.rfind('/'));
}

Result<bool> LeasedRecord::update(Action action) {
  while (true) {
    const Timestamp began = local_clock_();
    const MetaRecord record = TRY(read_meta_record(*meta_, key_, state_.format));
    now_ = record.now;
    lease_ = {};
    if (record.document) lease_ = TRY(read_lease(record.document->root()));
    if (action == Action::kTake) TRY(state_.read(record));
    // Only kTake reads the state. After another holder, even an expired one, ours is out of date.
    const bool is_allowed =
        action == Action::kTake ? lease_.is_free_for(holder_, now_) : is_holder();
    if (!is_allowed) return false;

    Lease next;
    next.take(holder_, now_, kMetaLeaseTermMs);
    if (action == Action::kRelease) next.release(now_);
    std::string text;
    json::Writer out(text);
    write_lease(out.begin_object().key("format").number(state_.format), next);
    state_.write(out);
    out.end_object();

    const Result<> written = meta_->change_meta(std::array{MetaChange{key_, text, record.version}});
    if (!written && written.error().code == ErrorCode::kVersionConflict) continue;
    TRY(written);
    lease_ = std::move(next);
    written_at_ = began;
    return true;
  }
}

}  // namespace orderbase
