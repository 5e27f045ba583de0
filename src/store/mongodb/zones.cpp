#include "store/mongodb/zones.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "store/mongodb/chunk_map.h"

namespace orderbase::mongodb {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kZonePrefix = "orderbase-";

// An empty `min` or `max` means no bound.
struct ZoneRange {
  std::strong_ordering operator<=>(const ZoneRange&) const = default;

  std::string min;
  std::string max;
  std::string zone;
};

Names names_in(const Value& array) {
  Names names;
  for (const Value& name : array.items()) names.emplace_back(name.text());
  return names;
}

BsonArray array_of(const Names& names) {
  BsonArray array;
  for (const std::string& name : names) array.push(name);
  return array;
}

bool is_among(std::string_view name, const Names& names) {
  return std::ranges::find(names, name) != names.end();
}

std::string zone_of(std::string_view home) {
  return std::string(kZonePrefix).append(home);
}

// Returns one range for each run of shards with the same home.
std::set<ZoneRange> ranges_of(const Names& homes) {
  std::set<ZoneRange> ranges;
  for (Shard first = 0, end = 1; first < homes.size(); ++end) {
    if (end < homes.size() && homes[end] == homes[first]) continue;
    ranges.insert({first == 0 ? "" : start_of(first), end == homes.size() ? "" : start_of(end),
                   zone_of(homes[first])});
    first = end;
  }
  return ranges;
}

Bson bound_at(const std::string& id, const Value& if_open) {
  return id.empty() ? Bson("_id", if_open) : Bson("_id", id);
}

std::string id_in(const Value& bound) {
  return std::string(bound["_id"].is_text() ? bound["_id"].text() : "");
}

}  // namespace

void Zones::reconcile() {
  const Stored stored = read_plan();
  const Plan plan = rebalanced(stored.plan);
  if (plan != stored.plan) replace(stored, plan);
  apply(plan);
}

Zones::Plan Zones::plan() {
  return rebalanced(read_plan().plan);
}

void Zones::assign(Shard shard, std::string_view home) {
  const Stored stored = read_plan();
  Plan plan = rebalanced(stored.plan);
  if (!is_among(home, plan.known)) {
    throw Failure(invalid_parameter(
        "--to", "must be a shard of MongoDB that `orderbase shards list` shows, and not draining"));
  }
  create_zone(home);  // first, so that a user without the right to do it changes nothing
  plan.homes[shard] = home;
  replace(stored, plan);
  apply(plan);
}

bool Zones::has_arrived(Shard shard) {
  const std::string home = read_plan().plan.homes.at(shard);
  std::optional<Bson> elsewhere = find_sharded_rows(*connection_);
  if (!elsewhere) throw Failure("the store's rows in MongoDB are not sharded; start a server");
  elsewhere->add("shard", Bson("$ne", home), "min", Bson("$lt", Bson("_id", start_of(shard + 1))),
                 "max", Bson("$gt", Bson("_id", start_of(shard))));
  if (!connection_->find_one("chunks", *elsewhere, "config")) return true;
  if (is_balanced()) return false;
  throw Failure(fmt::format(
      "MongoDB's balancer is off, at least for {}; shard {} will move to {} once it is on",
      rows_name(*connection_), shard, home));
}

bool Zones::is_balanced() {
  const Bson is_exempt("_id", rows_name(*connection_), "$or",
                       BsonArray::of(Bson("noBalance", true), Bson("permitMigrations", false)));
  return connection_->run(Bson("balancerStatus", 1), "admin")["mode"].text() != "off" &&
         !connection_->find_one("collections", is_exempt, "config");
}

Zones::Stored Zones::read_plan() {
  Bson filter("_id", "store", "store", store_id_);
  const std::optional<Bson> record = connection_->find_one(kStoreCollection, filter);
  if (!record) throw Failure("MongoDB no longer holds this store's record");
  for (const char* field : {"homes", "known"}) {
    const Value value = (*record)[field];
    filter.add(field, value.exists() ? Bson("$eq", value) : Bson("$exists", false));
  }
  Plan plan{names_in((*record)["homes"]), names_in((*record)["known"])};
  plan.homes.resize(shards_);
  return {std::move(plan), std::move(filter)};
}

Names Zones::read_usable_homes() {
  Names names;
  connection_->find(
      "shards", Bson("draining", Bson("$ne", true)), Bson("sort", Bson("_id", 1)),
      [&names](const Value& shard) { names.emplace_back(shard["_id"].text()); }, "config");
  if (names.empty()) throw Failure("the MongoDB cluster has no shard yet; see sh.addShard()");
  return names;
}

Zones::Plan Zones::rebalanced(Plan plan) {
  const Names known = std::exchange(plan.known, read_usable_homes());
  const auto is_new = [&known](const std::string& name) { return !is_among(name, known); };
  const auto is_usable = [&plan](const std::string& name) { return is_among(name, plan.known); };
  if (std::ranges::none_of(plan.known, is_new) && std::ranges::all_of(plan.homes, is_usable))
    return plan;

  std::vector<DatabaseState> candidates;
  const bool has_lost_all = std::ranges::none_of(plan.homes, is_usable);
  for (const std::string& name : plan.known) {
    if (has_lost_all || is_new(name) || is_among(name, plan.homes)) candidates.push_back({name});
  }
  for (Shard shard = 0; shard < shards_; ++shard) {
    std::string& home = plan.homes[shard];
    if (!is_usable(home)) home = candidates[shard * candidates.size() / shards_].address;
    std::ranges::find(candidates, home, &DatabaseState::address)->shards.push_back(shard);
  }
  for (const auto& [shard, to] : sharded::or_throw(plan_rebalance(candidates, {})))
    plan.homes[shard] = to;
  return plan;
}

void Zones::replace(const Stored& stored, const Plan& plan) {
  const Bson change("$set", Bson("homes", array_of(plan.homes), "known", array_of(plan.known)));
  if (connection_->update(kStoreCollection, BsonArray::of(Bson("q", stored.filter, "u", change))) ==
      0)
    throw Failure("another process is placing the shards", sharded::FailureKind::kTransient);
}

void Zones::create_zone(std::string_view home) {
  connection_->run(Bson("addShardToZone", home, "zone", zone_of(home)), "admin");
}

void Zones::apply(const Plan& plan) {
  const std::string rows = rows_name(*connection_);
  const auto set_zone = [&](const Value& min, const Value& max, const auto& zone) {
    connection_->run(Bson("updateZoneKeyRange", rows, "min", min, "max", max, "zone", zone),
                     "admin");
  };
  std::set<ZoneRange> missing = ranges_of(plan.homes);
  std::vector<Bson> outdated;
  connection_->find(
      "tags", Bson("ns", rows), {},
      [&](const Value& tag) {
        if (missing.erase({id_in(tag["min"]), id_in(tag["max"]), std::string(tag["tag"].text())}) ==
            0)
          outdated.emplace_back("min", tag["min"], "max", tag["max"]);
      },
      "config");
  for (const Bson& range : outdated) set_zone(range["min"], range["max"], null());
  for (const auto& [min, max, zone] : missing) {
    create_zone(std::string_view(zone).substr(kZonePrefix.size()));
    const Bson range("min", bound_at(min, lowest_key()), "max", bound_at(max, highest_key()));
    set_zone(range["min"], range["max"], zone);
  }
}

}  // namespace orderbase::mongodb
