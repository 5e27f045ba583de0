#include "importer/unnumbered.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "importer/jobs/job_json.h"
#include "importer/jobs/job_store.h"
#include "json/fields.h"

namespace orderbase::importer {
namespace {

constexpr std::string_view kUnnumberedPrefix = "import/unnumbered/";

struct StoredFile {
  std::string name;
  std::uint64_t path_hash = 0;
  MinHashSketch rows;
};

bool has_unnumbered_rows(const FilePlan& file) {
  return !file.survey.unnumbered_rows.hashes.empty() && !file.spec.update;
}

std::string key_of(const FilePlan& file) {
  return fmt::format("{}{:016x}", kUnnumberedPrefix, file.survey.content.value());
}

// A pipe has no path, and gives 0.
std::uint64_t path_hash_of(const Source& source) {
  return source.spool ? 0 : hash_of(source.path.native(), source.member);
}

std::string encode_stored_file(const FilePlan& file) {
  std::string text;
  json::Writer out(text);
  out.begin_object().key("format").number(kRecordFormat).key("name").string(file.spec.source.name);
  out.key("place").id(path_hash_of(file.spec.source)).key("rows").begin_array();
  for (const std::uint64_t hash : file.survey.unnumbered_rows.hashes) out.id(hash);
  out.end_array().end_object();
  return text;
}

Result<StoredFile> decode_stored_file(std::string_view text) {
  const json::Document record = TRY(parse_record(text));
  StoredFile known{TRY(json::text_member(record.root(), "name"))};
  known.path_hash = TRY(json::count_member(record.root(), "place"));
  for (const json::Value hash : TRY(json::member(record.root(), "rows"))) {
    known.rows.add(parse_unsigned(hash.text()).value_or(0));
  }
  return known;
}

// Estimates whether half the rows of the smaller file are in the other. Only hashes in the range
// that both sketches cover are compared.
bool overlap(const MinHashSketch& one, const MinHashSketch& other) {
  const auto reach = [](const MinHashSketch& sketch) {
    return sketch.hashes.size() < MinHashSketch::kSize ? ~std::uint64_t{0}
                                                       : *sketch.hashes.rbegin();
  };
  const std::uint64_t limit = std::min(reach(one), reach(other));
  const auto sampled = [&](const MinHashSketch& sketch) {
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
                      file.spec.source.name, other)};
}

// Each file is compared only with the last file that had each of its hashes, which keeps the time
// linear.
void find_overlaps_in_plan(const Plan& plan, std::map<std::string, Error>& refusals) {
  std::unordered_map<std::uint64_t, const FilePlan*> last_with;
  for (const FilePlan& file : plan.files) {
    if (!has_unnumbered_rows(file)) continue;
    for (const std::uint64_t hash : file.survey.unnumbered_rows.hashes) {
      const FilePlan* other = std::exchange(last_with[hash], &file);
      if (other != nullptr && key_of(*other) != key_of(file) &&
          overlap(file.survey.unnumbered_rows, other->survey.unnumbered_rows)) {
        refusals.try_emplace(key_of(file), changed_file(file, other->spec.source.name));
      }
    }
  }
}

}  // namespace

Result<> check_unnumbered_files(const Plan& plan, Meta& meta) {
  std::set<std::string> own_keys;
  // Indexes the files by their path hash and sketch, since a similar file shares one of those
  // hashes.
  std::unordered_multimap<std::uint64_t, const FilePlan*> files;
  for (const FilePlan& file : plan.files) {
    if (!has_unnumbered_rows(file)) continue;
    own_keys.insert(key_of(file));
    if (!file.spec.source.spool) files.emplace(path_hash_of(file.spec.source), &file);
    for (const std::uint64_t hash : file.survey.unnumbered_rows.hashes) files.emplace(hash, &file);
  }
  if (files.empty()) return {};

  std::map<std::string, Error> refusals;
  find_overlaps_in_plan(plan, refusals);
  std::set<std::string> imported;
  TRY(scan_meta(
      meta, std::string(kUnnumberedPrefix),
      [&](const MetaEntry& entry, const StoreTime& /*store_time*/) -> Result<> {
        if (own_keys.contains(entry.key)) imported.insert(entry.key);
        const StoredFile known = TRY(decode_stored_file(entry.value));
        std::set<std::uint64_t> hashes = known.rows.hashes;
        hashes.insert(known.path_hash);
        for (const std::uint64_t hash : hashes) {
          for (auto [found, end] = files.equal_range(hash); found != end; ++found) {
            const FilePlan& file = *found->second;
            if (hash == known.path_hash || overlap(file.survey.unnumbered_rows, known.rows)) {
              refusals.try_emplace(key_of(file),
                                   changed_file(file, known.name + ", which has been imported"));
            }
          }
        }
        return {};
      }));
  for (const auto& [key, refusal] : refusals) {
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
    TRY(scan_meta(meta, std::string(kUnnumberedPrefix),
                  [&](const MetaEntry& entry, const StoreTime& /*store_time*/) {
                    missing.erase(entry.key);
                    return Result<>();
                  }));
    std::vector<MetaChange> changes;
    for (const auto& [key, file] : missing) {
      if (changes.size() < kFilesInAChange) changes.push_back({key, encode_stored_file(*file)});
    }
    // A conflict means that another worker is storing the same records.
    Result<> changed = meta.change_meta(changes);
    if (!changed && changed.error().code != ErrorCode::kVersionConflict) return changed;
  }
  return {};
}

}  // namespace orderbase::importer
