#include "backoffice/grouping.h"

#include <algorithm>

#include "backoffice/group_key.h"
#include "backoffice/matcher.h"
#include "backoffice/paths.h"
#include "backoffice/rollup_plan.h"
#include "backoffice/row.h"

namespace orderbase::backoffice {
namespace {

// A key starts with its period. The first of 1970 may begin before the epoch.
constexpr Timestamp kPeriodBias = 100 * kDay;
constexpr int kPeriodBytes = 7;

Filter at_any_time(Filter filter) {
  filter.created = {};
  return filter;
}

class Grouping {
 public:
  Grouping(const Snapshot& snapshot, const ReportQuery& query)
      : snapshot_(snapshot),
        db_(snapshot.db),
        query_(query),
        groups_(snapshot.db, snapshot.memory_bytes / 2) {
    if (query.period) periods_.emplace(*query.period, query.zone);
  }

  Groups gather() && {
    if (const std::optional<RollupPlan> plan = plan_by_rollup(snapshot_, query_, periods_)) {
      add_slices(*plan);
      add_matches({"counted", "unrolled"}, Sign::kMinus);
      add_matches({"body", "unrolled CROSS JOIN orders USING (id)"}, Sign::kPlus);
    } else {
      add_matches(narrowest_path(snapshot_, query_.filter), Sign::kPlus);
    }
    return std::move(groups_);
  }

 private:
  std::string& start_key(Timestamp period) {
    key_.clear();
    if (periods_) ByteWriter(key_).fixed(period + kPeriodBias, kPeriodBytes);
    return key_;
  }

  void add_order(const Order& order, Timestamp period, Sign sign) {
    find_contributions(order, query_.dimensions, query_.filter.sku, contributions_);
    for (const Contribution& contribution : contributions_)
      contribution.add_to(groups_[start_key(period) += contribution.key], sign);
  }

  void add_matches(const AccessPath& path, Sign sign) {
    const Matcher matcher(query_.filter);
    path.for_each(db_, [&](const Order& order) {
      if (!matcher.matches(order)) return;
      add_order(order, periods_ ? periods_->around(order.created_at).start : 0, sign);
    });
  }

  void add_slices(const RollupPlan& plan) {
    const bool is_by_name = plan.rollup->finest == Tier::kDay;
    sql::Statement rows = db_.prepare(
        "SELECT key, tally FROM rollups WHERE series = ? AND bucket >= ? AND bucket < ?");
    for (const TimeSlice& slice : plan.slices) {
      if (!slice.tier) {
        add_counted_orders(slice);
      } else if (is_by_name) {
        add_each_bucket(plan, slice);
      } else {
        rows.with(plan.rollup->series(*slice.tier), buckets().number_at(slice.span.start),
                  buckets().number_at(slice.span.end));
        add_rows(rows, *plan.rollup, slice);
      }
    }
  }

  // Adds each order in the version that the rollups count, so that the changes in `unrolled` apply
  // to all slices alike.
  void add_counted_orders(const TimeSlice& slice) {
    const Filter filter = at_any_time(query_.filter);
    const Matcher matcher(filter);
    const AccessPath path{"coalesce(counted, body)",
                          "orders INDEXED BY by_created_at LEFT JOIN unrolled USING (id) "
                          "WHERE created_at >= ? AND created_at < ?",
                          {slice.span.start, slice.span.end}};
    path.for_each(db_, [&](const Order& order) {
      if (matcher.matches(order)) add_order(order, slice.period, slice.sign);
    });
  }

  // A bucket's rows are sorted by name, as the report's groups are.
  void add_each_bucket(const RollupPlan& plan, const TimeSlice& slice) {
    const std::int64_t series = plan.rollup->series(*slice.tier);
    std::string low;
    if (plan.name) append_name(low, *plan.name);
    sql::Statement next = db_.prepare(
        "SELECT bucket FROM rollups WHERE series = ? AND bucket >= ? AND bucket < ? "
        "ORDER BY bucket");
    for (std::int64_t bucket = buckets().number_at(slice.span.start);
         next.with(series, bucket, buckets().number_at(slice.span.end)).step(); ++bucket) {
      bucket = next.integer(0);
      sql::Statement rows = db_.prepare(
          "SELECT key, tally FROM rollups WHERE series = ? AND bucket = ? AND key >= ? AND key < ? "
          "ORDER BY key");
      rows.with(series, bucket, low, low + '\xff');
      if (plan.name) {
        add_rows(rows, *plan.rollup, slice);
      } else {
        groups_.add_sorted(std::move(rows), start_key(slice.period), slice.sign);
      }
    }
  }

  // For rows whose keys may have more names than the report's.
  void add_rows(sql::Statement& rows, const Rollup& rollup, const TimeSlice& slice) {
    const auto& kept = rollup.dimensions;
    while (rows.step()) {
      const std::vector<std::string> names = names_in(rows.bytes(0));
      const auto name_by = [&](Dimension dimension) -> const std::string& {
        return names.at(std::ranges::find(kept, dimension) - kept.begin());
      };
      // A plan's rollup has each dimension that is filtered by.
      if (!is_any_of(query_.filter.types, name_by(Dimension::kType)) ||
          !is_any_of(query_.filter.statuses, name_by(Dimension::kStatus)))
        continue;
      start_key(slice.period);
      for (const Dimension dimension : query_.dimensions) append_name(key_, name_by(dimension));
      append_name(key_, names.back());
      groups_[key_].add(rows.bytes(1), slice.sign);
    }
  }

  Buckets buckets() const { return {snapshot_.state.offset}; }

  const Snapshot& snapshot_;
  sql::Connection& db_;
  const ReportQuery& query_;
  Groups groups_;
  std::optional<Periods> periods_;
  std::string key_;  // these two are members so that their buffers are reused
  std::vector<Contribution> contributions_;
};

}  // namespace

// The last name, which is never escaped.
std::string_view symbol_in(std::string_view key, const ReportQuery& query) {
  key = key.substr(query.period ? kPeriodBytes : 0);
  key.remove_suffix(1);
  return key.substr(key.rfind('\0') + 1);
}

// Symbols are filtered last, so that a stored bucket can be merged as it is.
void visit_groups(const Snapshot& snapshot, const ReportQuery& query,
                  const Groups::Visitor& visit) {
  Grouping(snapshot, query).gather().drain([&](const std::string& key, const Aggregate& aggregate) {
    return !is_any_of(query.filter.symbols, symbol_in(key, query)) || visit(key, aggregate);
  });
}

ReportRow row_named_by(std::string_view key, const ReportQuery& query) {
  ReportRow row;
  ByteReader in(key);
  if (query.period) row.period = static_cast<Timestamp>(in.fixed(kPeriodBytes)) - kPeriodBias;
  row.names = names_in(in.rest());
  row.symbol = std::move(row.names.back());
  row.names.pop_back();
  return row;
}

}  // namespace orderbase::backoffice
