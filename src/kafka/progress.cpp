#include "kafka/progress.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/random.h"
#include "base/text.h"
#include "json/document.h"
#include "json/members.h"
#include "kafka/lease.h"

namespace orderbase::kafka {
namespace {

constexpr std::uint64_t kProgressFormat = 1;
constexpr int kMostConflicts = 100;

std::string progress_key(std::string_view topic) {
  return fmt::format("kafka-in/{}", topic);
}

Result<std::int64_t> signed_member(json::Value object, std::string_view key) {
  return static_cast<std::int64_t>(TRY(json::count_member(object, key)));
}

void write_partition(json::Writer& out, std::int32_t number, const Partition& partition) {
  out.begin_object().key("partition").number(number).key("owner").id(partition.owner);
  out.key("next").number(partition.next).key("latest_time").number(partition.latest_time);
  write_landmark(out, partition.landmark);
  if (partition.last_offset)
    out.key("last_offset").number(*partition.last_offset).key("last_hash").id(partition.last_hash);
  if (const auto& loss = partition.loss) {
    out.key("loss").begin_object().key("found_at").number(loss->found_at);
    out.key("reason").string(loss->reason).key("stops").boolean(loss->stops).end_object();
  }
  out.key("refused").begin_array();
  for (const auto& [offset, reason] : partition.refused) {
    out.begin_object().key("offset").number(offset);
    if (reason)
      out.key("code").string(name_of(reason->code)).key("message").string(as_utf8(reason->message));
    out.end_object();
  }
  out.end_array().end_object();
}

Result<Partition> read_partition(json::Value object) {
  Partition partition;
  partition.owner = TRY(json::count_member(object, "owner"));
  partition.next = TRY(signed_member(object, "next"));
  partition.latest_time = TRY(signed_member(object, "latest_time"));
  partition.landmark = TRY(read_landmark(object));
  if (object.find("last_offset")) {
    partition.last_offset = TRY(signed_member(object, "last_offset"));
    partition.last_hash = TRY(json::count_member(object, "last_hash"));
  }
  if (const auto stored = object.find("loss")) {
    Loss& loss = partition.loss.emplace();
    loss.found_at = TRY(signed_member(*stored, "found_at"));
    loss.reason = TRY(json::text_member(*stored, "reason"));
    loss.stops = TRY(json::member(*stored, "stops")).text() == "true";
  }
  for (const json::Value refusal : TRY(json::member(object, "refused"))) {
    std::optional<Error>& reason = partition.refused[TRY(signed_member(refusal, "offset"))];
    if (const auto code = refusal.find("code")) {
      reason = {error_code_named(code->text()).value_or(ErrorCode::kInvalidParameter)};
      reason->message = TRY(json::text_member(refusal, "message"));
    }
  }
  return partition;
}

std::string encode_progress(const Progress& progress) {
  std::string text;
  json::Writer out(text);
  out.begin_object().key("format").number(kProgressFormat);
  out.key("foreign_group").string(progress.foreign_group);
  if (progress.rewound_to) out.key("rewound_to").number(*progress.rewound_to);
  out.key("members").begin_array();
  for (const auto& [token, until] : progress.members)
    out.begin_object().key("token").id(token).key("until").number(until).end_object();
  out.end_array().key("partitions").begin_array();
  for (const auto& [number, partition] : progress.partitions)
    write_partition(out, number, partition);
  out.end_array().end_object();
  return text;
}

}  // namespace

Result<Progress> read_progress(Meta& meta, std::string_view topic) {
  const StoredRecord stored = TRY(read_record(meta, progress_key(topic), kProgressFormat));
  Progress progress{.now = stored.now, .version = stored.version};
  if (!stored.document) return progress;
  const json::Value record = stored.document->root();
  progress.foreign_group = TRY(json::text_member(record, "foreign_group"));
  if (record.find("rewound_to")) progress.rewound_to = TRY(signed_member(record, "rewound_to"));
  for (const json::Value member : TRY(json::member(record, "members"))) {
    const std::uint64_t token = TRY(json::count_member(member, "token"));
    progress.members[token] = TRY(signed_member(member, "until"));
  }
  for (const json::Value partition : TRY(json::member(record, "partitions"))) {
    const auto number = static_cast<std::int32_t>(TRY(signed_member(partition, "partition")));
    progress.partitions[number] = TRY(read_partition(partition));
  }
  return progress;
}

Share::Share(Meta& meta, std::string topic, bool is_only_server)
    : meta_(meta),
      topic_(std::move(topic)),
      is_only_server_(is_only_server),
      token_(random_number() | 1U) {}

Result<> Share::join(const Change& prepare) {
  partitions_.clear();
  TRY(update([&](Progress& progress) -> Result<> {
    TRY(prepare(progress));
    for (auto& [number, partition] : progress.partitions) {
      if (partition.owner == token_ || !progress.members.contains(partition.owner))
        partition.owner = is_due_to_us(progress, number) ? token_ : 0;
    }
    return {};
  }));
  for (const auto& [number, partition] : saved_.partitions)
    if (partition.owner == token_) partitions_[number] = partition;
  return {};
}

Result<> Share::save() {
  return update([this](Progress& progress) -> Result<> {
    for (const auto& [number, partition] : partitions_) {
      Partition& stored = progress.partitions[number];
      // The offset also differs after a rewind, or a restore of the store's database.
      if (stored.owner != token_ || stored.next != saved_.partitions.at(number).next) {
        return Error{ErrorCode::kVersionConflict,
                     fmt::format("partition {} has changed hands or gone back", number)};
      }
      stored = partition;
    }
    return {};
  });
}

Result<> Share::keep() {
  if (is_only_server_ || std::chrono::steady_clock::now() - saved_at_ < kRenewalInterval) return {};
  return save();
}

void Share::leave() {
  // If this fails, the lease ends by itself.
  static_cast<void>(update([this](Progress& progress) -> Result<> {
    if (progress.version == kMissingVersion) return Error{ErrorCode::kNotFound, "it never joined"};
    progress.members.erase(token_);
    return {};
  }));
}

bool Share::is_balanced() const {
  return std::ranges::all_of(saved_.partitions, [this](const auto& entry) {
    const auto& [number, partition] = entry;
    if (partition.owner == token_) return is_due_to_us(saved_, number);
    return saved_.members.contains(partition.owner) || !is_due_to_us(saved_, number);
  });
}

Result<> Share::update(const Change& change) {
  for (int conflicts = 0; conflicts < kMostConflicts; ++conflicts) {
    const auto began = std::chrono::steady_clock::now();
    Progress progress = TRY(read_progress(meta_, topic_));
    const std::string before = encode_progress(progress);
    // An only server's lease has always ended, so that it waits for none when it starts again.
    std::erase_if(progress.members, [&](const auto& one) { return one.second < progress.now; });
    if (is_only_server_) {
      progress.members[token_] = 0;
    } else if (Timestamp& until = progress.members[token_];
               until - progress.now < kLeaseMs - kRenewalInterval.count() / 2) {
      until = progress.now + kLeaseMs;
    }
    TRY(change(progress));
    if (std::string text = encode_progress(progress); text != before) {
      const Result<> written = meta_.change_meta(
          std::array{MetaChange{progress_key(topic_), std::move(text), progress.version}});
      if (!written && written.error().code == ErrorCode::kVersionConflict) continue;
      TRY(written);
    }
    saved_ = std::move(progress);
    saved_at_ = began;
    return {};
  }
  return Error{ErrorCode::kOverloaded, "other servers keep changing the topic's offsets"};
}

bool Share::is_due_to_us(const Progress& progress, std::int32_t partition) const {
  const auto rank = std::distance(progress.members.begin(), progress.members.find(token_));
  return partition % std::ssize(progress.members) == rank;
}

}  // namespace orderbase::kafka
