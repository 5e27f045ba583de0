#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "importer/jobs/job.h"
#include "json/document.h"
#include "json/writer.h"

namespace orderbase::importer {

// The "format" member of every record that the importer keeps in a store.
inline constexpr std::uint64_t kRecordFormat = 2;

// Refuses a record of a newer format.
Result<json::Document> parse_record(std::string_view text);

// These write and read the stored form.
std::string encode_job(const Job& job);
Result<Job> decode_job(std::string_view text);

// Writes the members from "rows" to "settled".
void write_import_counts(json::Writer& out, const ImportCounts& counts);

// A running job without a live worker shows as "stopped".
std::string_view shown_state(const Job& job, const StoreTime& store_time);
// Writes the public form, for the API and the command line.
void write_job(json::Writer& out, const Job& job, const StoreTime& store_time);

// Reads {"batch", "writers", "rate"}, each optional.
Result<PaceChange> parse_pace_change(std::string_view body);

}  // namespace orderbase::importer
