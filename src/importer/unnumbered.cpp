#include "importer/unnumbered.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/jobs/job_book.h"
#include "importer/jobs/job_json.h"
#include "json/members.h"

namespace orderbase::importer {
namespace {

constexpr std::string_view kPrefix = "import/unnumbered/";

struct Known {
  std::string name;
  std::uint64_t place = 0;
  Sketch rows;
};

bool has_unnumbered_rows(const FilePlan& file) {
  return !file.survey.unnumbered_rows.hashes.empty() && !file.reading.update;
}

std::string key_of(const FilePlan& file) {
  return fmt::format("{}{:016x}", kPrefix, file.survey.content.value());
}

// What came through a pipe has none.
std::uint64_t place_of(const Source& source) {
  return source.spool ? 0 : hash_of(source.path.native(), source.member);
}

std::string encode(const FilePlan& file) {
  std::string text;
  json::Writer out(text);
  out.begin_object()
      .key("format")
      .number(kRecordFormat)
      .key("name")
      .string(file.reading.source.name);
  out.key("place").id(place_of(file.reading.source)).key("rows").begin_array();
  for (const std::uint64_t hash : file.survey.unnumbered_rows.hashes) out.id(hash);
  out.end_array().end_object();
  return text;
}

Result<Known> decode(std::string_view text) {
  const json::Document record = TRY(parse_record(text));
  Known known{TRY(json::text_member(record.root(), "name"))};
  known.place = TRY(json::count_member(record.root(), "place"));
  for (const json::Value hash : TRY(json::member(record.root(), "rows"))) {
    known.rows.add(parse_unsigned(hash.text()).value_or(0));
  }
  return known;
}

// Whether half the rows of the smaller file seem to be in the other. Only hashes that both
// sketches would hold can tell.
bool overlap(const Sketch& one, const Sketch& other) {
  const auto reach = [](const Sketch& sketch) {
    return sketch.hashes.size() < Sketch::kSize ? ~std::uint64_t{0} : *sketch.hashes.rbegin();
  };
  const std::uint64_t limit = std::min(reach(one), reach(other));
  const auto sampled = [&](const Sketch& sketch) {
    return std::distance(sketch.hashes.begin(), sketch.hashes.upper_bound(limit));
  };
  const auto shared =
      std::ranges::count_if(one.hashes, [&](auto hash) { return other.hashes.contains(hash); });
  return shared > 0 && 2 * shared >= std::min(sampled(one), sampled(other));
}

Error changed_file(const FilePlan& file, std::string_view other) {
  return {ErrorCode::kRefConflict,
          fmt::format("{}: this has rows without an order number, and looks like a changed copy of "
                      "{}. Rows that both have would be stored twice. Give "
                      "--map ref=COLUMN, or --as-new if all its rows are new orders",
                      file.reading.source.name, other)};
}

// Only with the last file that had each hash, which keeps it linear.
void suspect_each_other(const Plan& plan, std::map<std::string, Error>& suspects) {
  std::unordered_map<std::uint64_t, const FilePlan*> last_with;
  for (const FilePlan& file : plan.files) {
    if (!has_unnumbered_rows(file)) continue;
    for (const std::uint64_t hash : file.survey.unnumbered_rows.hashes) {
      const FilePlan* other = std::exchange(last_with[hash], &file);
      if (other != nullptr && key_of(*other) != key_of(file) &&
          overlap(file.survey.unnumbered_rows, other->survey.unnumbered_rows)) {
        suspects.try_emplace(key_of(file), changed_file(file, other->reading.source.name));
      }
    }
  }
}

}  // namespace

Result<> check_unnumbered_files(const Plan& plan, Meta& meta) {
  std::set<std::string> own_keys;
  // By the hashes of which any lookalike has one.
  std::unordered_multimap<std::uint64_t, const FilePlan*> files;
  for (const FilePlan& file : plan.files) {
    if (!has_unnumbered_rows(file)) continue;
    own_keys.insert(key_of(file));
    if (!file.reading.source.spool) files.emplace(place_of(file.reading.source), &file);
    for (const std::uint64_t hash : file.survey.unnumbered_rows.hashes) files.emplace(hash, &file);
  }
  if (files.empty()) return {};

  std::map<std::string, Error> suspects;
  suspect_each_other(plan, suspects);
  std::set<std::string> imported;
  TRY(scan_meta(meta, std::string(kPrefix),
                [&](const MetaEntry& entry, const Moment& /*moment*/) -> Result<> {
                  if (own_keys.contains(entry.key)) imported.insert(entry.key);
                  const Known known = TRY(decode(entry.value));
                  std::set<std::uint64_t> hashes = known.rows.hashes;
                  hashes.insert(known.place);
                  for (const std::uint64_t hash : hashes) {
                    for (auto [found, end] = files.equal_range(hash); found != end; ++found) {
                      const FilePlan& file = *found->second;
                      if (hash == known.place || overlap(file.survey.unnumbered_rows, known.rows)) {
                        suspects.try_emplace(
                            key_of(file),
                            changed_file(file, known.name + ", which has been imported"));
                      }
                    }
                  }
                  return {};
                }));
  for (const auto& [key, refusal] : suspects) {
    if (!imported.contains(key)) return refusal;
  }
  return {};
}

Result<> remember_unnumbered_files(const Plan& plan, Meta& meta) {
  constexpr std::size_t kFilesInAChange = 5'000;
  std::map<std::string, const FilePlan*> missing;
  for (const FilePlan& file : plan.files) {
    if (has_unnumbered_rows(file)) missing.emplace(key_of(file), &file);
  }
  while (!missing.empty()) {
    TRY(scan_meta(meta, std::string(kPrefix),
                  [&](const MetaEntry& entry, const Moment& /*moment*/) {
                    missing.erase(entry.key);
                    return Result<>();
                  }));
    std::vector<MetaChange> changes;
    for (const auto& [key, file] : missing) {
      if (changes.size() < kFilesInAChange) changes.push_back({key, encode(*file)});
    }
    // A conflict is another worker doing the same.
    Result<> changed = meta.change_meta(changes);
    if (!changed && changed.error().code != ErrorCode::kVersionConflict) return changed;
  }
  return {};
}

}  // namespace orderbase::importer
