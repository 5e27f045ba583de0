#include "kafka/intake_state.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.h"
#include "json/document.h"
#include "json/fields.h"

namespace orderbase::kafka {
namespace {

constexpr std::uint64_t kProgressFormat = 1;
constexpr int kMaxConflicts = 100;

std::string intake_state_key(std::string_view topic) {
  return fmt::format("kafka-in/{}", topic);
}

Result<std::int64_t> signed_member(json::Value object, std::string_view key) {
  return static_cast<std::int64_t>(TRY(json::count_member(object, key)));
}

void write_partition(json::Writer& out, std::int32_t number, const PartitionState& partition) {
  out.begin_object().key("partition").number(number).key("owner").string(partition.owner);
  out.key("next").number(partition.next).key("latest_time").number(partition.latest_time);
  write_timed_offset(out, partition.timed_offset);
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

Result<PartitionState> read_partition(json::Value object) {
  PartitionState partition;
  partition.owner = TRY(json::text_member(object, "owner"));
  partition.next = TRY(signed_member(object, "next"));
  partition.latest_time = TRY(signed_member(object, "latest_time"));
  partition.timed_offset = TRY(read_timed_offset(object));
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

std::string encode_intake_state(const IntakeState& state) {
  std::string text;
  json::Writer out(text);
  out.begin_object().key("format").number(kProgressFormat);
  out.key("foreign_group").string(state.foreign_group);
  if (state.rewound_to) out.key("rewound_to").number(*state.rewound_to);
  out.key("members").begin_array();
  for (const Lease& member : state.members) {
    write_lease(out.begin_object(), member);
    out.end_object();
  }
  out.end_array().key("partitions").begin_array();
  for (const auto& [number, partition] : state.partitions) write_partition(out, number, partition);
  out.end_array().end_object();
  return text;
}

bool is_member(const IntakeState& state, const std::string& holder) {
  return std::ranges::binary_search(state.members, holder, {}, &Lease::holder);
}

}  // namespace

Result<IntakeState> read_intake_state(Meta& meta, std::string_view topic) {
  const MetaRecord stored = TRY(read_meta_record(meta, intake_state_key(topic), kProgressFormat));
  IntakeState state{.now = stored.now, .version = stored.version};
  if (!stored.document) return state;
  const json::Value record = stored.document->root();
  state.foreign_group = TRY(json::text_member(record, "foreign_group"));
  if (record.find("rewound_to")) state.rewound_to = TRY(signed_member(record, "rewound_to"));
  for (const json::Value member : TRY(json::member(record, "members")))
    state.members.push_back(TRY(read_lease(member)));
  for (const json::Value partition : TRY(json::member(record, "partitions"))) {
    const auto number = static_cast<std::int32_t>(TRY(signed_member(partition, "partition")));
    state.partitions[number] = TRY(read_partition(partition));
  }
  return state;
}

Assignment::Assignment(Meta& meta, std::string topic, bool is_only_server)
    : meta_(meta), topic_(std::move(topic)), is_only_server_(is_only_server) {}

Result<> Assignment::join(const Change& prepare) {
  partitions_.clear();
  TRY(update([&](IntakeState& state) -> Result<> {
    TRY(prepare(state));
    for (auto& [number, partition] : state.partitions) {
      if (partition.owner == holder_ || !is_member(state, partition.owner))
        partition.owner = is_assigned_to_us(state, number) ? holder_ : std::string();
    }
    return {};
  }));
  for (const auto& [number, partition] : saved_.partitions)
    if (partition.owner == holder_) partitions_[number] = partition;
  return {};
}

Result<> Assignment::save() {
  return update([this](IntakeState& state) -> Result<> {
    for (const auto& [number, partition] : partitions_) {
      PartitionState& stored = state.partitions[number];
      // The offset also differs after a rewind, or a restore of the store's database.
      if (stored.owner != holder_ || stored.next != saved_.partitions.at(number).next) {
        return Error{ErrorCode::kVersionConflict,
                     fmt::format("partition {} has changed hands or gone back", number)};
      }
      stored = partition;
    }
    return {};
  });
}

Result<> Assignment::save_if_due() {
  if (is_only_server_ || std::chrono::steady_clock::now() - saved_at_ < kMetaLeaseRenewal)
    return {};
  return save();
}

void Assignment::leave() {
  // If this fails, the lease expires by itself.
  static_cast<void>(update([this](IntakeState& state) -> Result<> {
    if (state.version == kMissingVersion) return Error{ErrorCode::kNotFound, "it never joined"};
    std::erase_if(state.members, [this](const Lease& one) { return one.holder == holder_; });
    return {};
  }));
}

bool Assignment::is_balanced() const {
  return std::ranges::all_of(saved_.partitions, [this](const auto& entry) {
    const auto& [number, partition] = entry;
    if (partition.owner == holder_) return is_assigned_to_us(saved_, number);
    return is_member(saved_, partition.owner) || !is_assigned_to_us(saved_, number);
  });
}

Result<> Assignment::update(const Change& change) {
  for (int conflicts = 0; conflicts < kMaxConflicts; ++conflicts) {
    const auto began = std::chrono::steady_clock::now();
    IntakeState state = TRY(read_intake_state(meta_, topic_));
    const std::string before = encode_intake_state(state);
    renew_membership(state);
    TRY(change(state));
    if (std::string text = encode_intake_state(state); text != before) {
      const Result<> written = meta_.change_meta(
          std::array{MetaChange{intake_state_key(topic_), std::move(text), state.version}});
      if (!written && written.error().code == ErrorCode::kVersionConflict) continue;
      TRY(written);
    }
    saved_ = std::move(state);
    saved_at_ = began;
    return {};
  }
  return Error{ErrorCode::kOverloaded, "other servers keep changing the topic's offsets"};
}

void Assignment::renew_membership(IntakeState& state) const {
  std::erase_if(state.members, [&](const Lease& one) { return !one.is_live(state.now); });
  auto own = std::ranges::lower_bound(state.members, holder_, {}, &Lease::holder);
  if (!is_member(state, holder_)) own = state.members.insert(own, Lease{.holder = holder_});
  // An only server's lease stays expired, so that the server need not wait for it after a restart.
  if (!is_only_server_) own->renew(state.now, kMetaLeaseTermMs);
}

bool Assignment::is_assigned_to_us(const IntakeState& state, std::int32_t partition) const {
  const auto rank =
      std::ranges::find(state.members, holder_, &Lease::holder) - state.members.begin();
  return partition % std::ssize(state.members) == rank;
}

}  // namespace orderbase::kafka
