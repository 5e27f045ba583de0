#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "importer/jobs/job.h"
#include "json/document.h"
#include "json/writer.h"

namespace orderbase::importer {

// Of every record that the importer keeps in a store, as its member "format".
inline constexpr std::uint64_t kRecordFormat = 2;

// Refuses a record of a newer format.
Result<json::Document> parse_record(std::string_view text);

// The stored form.
std::string encode_job(const Job& job);
Result<Job> decode_job(std::string_view text);

// The members "rows" to "settled".
void write_tally(json::Writer& out, const Tally& tally);

// A running job without a live worker shows as "stopped".
std::string_view shown_state(const Job& job, const Moment& moment);
// The public form.
void write_job(json::Writer& out, const Job& job, const Moment& moment);

// Reads {"batch", "writers", "rate"}, each optional.
Result<PaceChange> parse_pace_change(std::string_view body);

}  // namespace orderbase::importer
