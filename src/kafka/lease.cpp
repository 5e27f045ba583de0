#include "kafka/lease.h"

#include <array>

#include <fmt/core.h>

#include "base/process_name.h"
#include "base/random.h"
#include "base/text.h"
#include "json/members.h"
#include "json/writer.h"

namespace orderbase::kafka {
namespace {

constexpr std::uint64_t kLeaseFormat = 2;

}  // namespace

Result<StoredRecord> read_record(Meta& meta, const std::string& key, std::uint64_t format) {
  const MetaPage page = TRY(meta.read_meta({.prefix = key, .limit = 1}));
  if (page.entries.empty() || page.entries.front().key != key) return StoredRecord{.now = page.now};
  json::Document document = TRY(json::Document::parse(page.entries.front().value));
  if (const std::uint64_t found = TRY(json::count_member(document.root(), "format"));
      found > format) {
    return Error{ErrorCode::kUnsupported,
                 fmt::format("the record {} is in format {}, which is newer than this orderbase "
                             "knows (format {}); upgrade orderbase",
                             key, found, format)};
  }
  return StoredRecord{std::move(document), page.entries.front().version, page.now};
}

Lease::Lease(Meta& meta, std::string_view topic)
    : meta_(meta), key_(fmt::format("kafka/{}", topic)), own_token_(random_number()) {}

Result<bool> Lease::try_take() {
  TRY(read());
  if (token_ != own_token_ && until_ > now_) return false;
  const Result<> taken = write(place_, kLeaseMs);
  if (!taken && taken.error().code != ErrorCode::kVersionConflict) return taken.error();
  return taken.has_value();
}

Result<> Lease::keep(const Place& place) {
  if (std::chrono::steady_clock::now() - written_at_ < kRenewalInterval) return {};
  return save(place);
}

Result<> Lease::save(const Place& place) {
  TRY(read());
  if (token_ == own_token_) return write(place, kLeaseMs);
  return Error{ErrorCode::kVersionConflict, "another server has taken over"};
}

void Lease::give_up(const Place& place) {
  // If this fails, the turn ends by itself, and some messages are sent again.
  if (read() && token_ == own_token_) static_cast<void>(write(place, 0));
}

Result<> Lease::read() {
  const StoredRecord stored = TRY(read_record(meta_, key_, kLeaseFormat));
  now_ = stored.now;
  version_ = stored.version;
  place_ = {.whole_at = now_};
  until_ = 0;
  token_ = 0;
  if (!stored.document) return {};
  const json::Value record = stored.document->root();
  place_.cursor = TRY(json::text_member(record, "cursor"));
  place_.whole_at = static_cast<Timestamp>(TRY(json::count_member(record, "whole_at")));
  holder_ = TRY(json::text_member(record, "holder"));
  token_ = TRY(json::count_member(record, "token"));
  until_ = static_cast<Timestamp>(TRY(json::count_member(record, "until")));
  if (TRY(json::count_member(record, "format")) == 1) return {};
  place_.epoch = static_cast<Timestamp>(TRY(json::count_member(record, "epoch")));
  place_.cluster_id = TRY(json::text_member(record, "cluster_id"));
  for (const json::Value partition : TRY(json::member(record, "partitions"))) {
    const auto number = static_cast<std::int32_t>(TRY(json::count_member(partition, "partition")));
    place_.landmarks[number] = TRY(read_landmark(partition));
  }
  return {};
}

Result<> Lease::write(const Place& place, Timestamp length_ms) {
  const auto began = std::chrono::steady_clock::now();
  const std::string holder = as_utf8(process_name());
  std::string text;
  json::Writer out(text);
  out.begin_object().key("format").number(kLeaseFormat).key("cursor").string(place.cursor);
  out.key("whole_at").number(place.whole_at).key("holder").string(holder);
  out.key("token").id(own_token_).key("until").number(now_ + length_ms);
  out.key("epoch").number(place.epoch).key("cluster_id").string(as_utf8(place.cluster_id));
  out.key("partitions").begin_array();
  for (const auto& [number, landmark] : place.landmarks) {
    write_landmark(out.begin_object().key("partition").number(number), landmark);
    out.end_object();
  }
  out.end_array().end_object();
  TRY(meta_.change_meta(std::array{MetaChange{key_, std::move(text), version_}}));
  place_ = place;
  holder_ = holder;
  written_at_ = began;
  return {};
}

}  // namespace orderbase::kafka
