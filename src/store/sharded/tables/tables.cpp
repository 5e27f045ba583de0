#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

constexpr bool kOptionalColumn = true;

std::vector<Column> order_columns() {
  return {{"id", ColumnType::kNumber},
          {"version", ColumnType::kNumber},
          {"buyer", ColumnType::kName},
          {"seller", ColumnType::kName},
          {"document", ColumnType::kText}};
}

std::vector<Column> copy_columns() {
  std::vector<Column> columns = order_columns();
  columns.push_back({"expired_as", ColumnType::kName, kOptionalColumn});
  return columns;
}

std::vector<Column> ref_columns() {
  return {{"ref", ColumnType::kName},
          {"buyer", ColumnType::kName},
          {"seller", ColumnType::kName},
          {"order_id", ColumnType::kNumber},
          {"created_at", ColumnType::kTime}};
}

}  // namespace

const Table kOrders{"orders", 1, order_columns()};
const Table kCopies{"seller_copies", 1, copy_columns()};
const Table kRefs{"refs", 3, ref_columns()};
const Table kRefLookup{"ref_lookup", 3, ref_columns()};

const Table kStubs{"stubs",
                   1,
                   {{"id", ColumnType::kNumber},
                    {"version", ColumnType::kNumber},
                    {"expired_as", ColumnType::kName},
                    {"ref", ColumnType::kName},
                    {"type", ColumnType::kName},
                    {"tags", ColumnType::kText}}};

const Table kDue{"due", 2, {{"at", ColumnType::kTime}, {"order_id", ColumnType::kNumber}}};

const Table kTags{"tags",
                  3,
                  {{"tag", ColumnType::kName},
                   {"created_at", ColumnType::kTime},
                   {"order_id", ColumnType::kNumber},
                   {"buyer", ColumnType::kName},
                   {"seller", ColumnType::kName},
                   {"type", ColumnType::kName},
                   {"symbol", ColumnType::kName},
                   {"status", ColumnType::kName}}};

const Table kChanges{
    "changes",
    1,
    {{"position", ColumnType::kNumber}, {"at", ColumnType::kTime}, {"orders", ColumnType::kText}}};

const Table kLists{"lists",
                   3,
                   {{"party", ColumnType::kName},
                    {"created_at", ColumnType::kTime},
                    {"order_id", ColumnType::kNumber},
                    {"role", ColumnType::kName},
                    {"type", ColumnType::kName},
                    {"symbol", ColumnType::kName},
                    {"status", ColumnType::kName},
                    {"counterparty", ColumnType::kName}}};

const Table kLedger{"ledger",
                    6,
                    {{"party", ColumnType::kName},
                     {"at", ColumnType::kTime},
                     {"order_id", ColumnType::kNumber},
                     {"version", ColumnType::kNumber},
                     {"is_credit", ColumnType::kNumber},
                     {"line", ColumnType::kNumber, kOptionalColumn},
                     {"leg", ColumnType::kName, kOptionalColumn},
                     {"counterparty", ColumnType::kName},
                     {"symbol", ColumnType::kName},
                     {"amount", ColumnType::kName}}};

const Table kHolds{"holds",
                   4,
                   {{"party", ColumnType::kName},
                    {"created_at", ColumnType::kTime},
                    {"order_id", ColumnType::kNumber},
                    {"symbol", ColumnType::kName},
                    {"amount", ColumnType::kName}}};

const Table kListSummaries{"list_summaries",
                           4,
                           {{"level", ColumnType::kNumber},
                            {"party", ColumnType::kName},
                            {"created_at", ColumnType::kTime},
                            {"order_id", ColumnType::kNumber},
                            {"tally", ColumnType::kText}}};

const Table kLedgerSummaries{"ledger_summaries",
                             7,
                             {{"level", ColumnType::kNumber},
                              {"party", ColumnType::kName},
                              {"at", ColumnType::kTime},
                              {"order_id", ColumnType::kNumber},
                              {"version", ColumnType::kNumber},
                              {"is_credit", ColumnType::kNumber},
                              {"line", ColumnType::kNumber, kOptionalColumn},
                              {"tally", ColumnType::kText}}};

const Table kHoldSummaries{"hold_summaries",
                           5,
                           {{"level", ColumnType::kNumber},
                            {"party", ColumnType::kName},
                            {"created_at", ColumnType::kTime},
                            {"order_id", ColumnType::kNumber},
                            {"symbol", ColumnType::kName},
                            {"tally", ColumnType::kText}}};

const Table kSummarized{"summarized",
                        1,
                        {{"party", ColumnType::kName},
                         {"list_levels", ColumnType::kNumber},
                         {"list_until", ColumnType::kTime},
                         {"ledger_levels", ColumnType::kNumber},
                         {"ledger_until", ColumnType::kTime},
                         {"hold_levels", ColumnType::kNumber, kOptionalColumn},
                         {"hold_until", ColumnType::kTime, kOptionalColumn},
                         {"has_holds", ColumnType::kNumber, kOptionalColumn}}};

const Table kBatchRefs{"batch_refs",
                       1,
                       {{"ref", ColumnType::kName},
                        {"used_at", ColumnType::kTime},
                        {"claim", ColumnType::kNumber},
                        {"claimed_for", ColumnType::kNumber},
                        {"revoked_claim", ColumnType::kNumber},
                        {"receipt", ColumnType::kText}}};

const Table kBatchRefTimes{
    "batch_ref_times", 2, {{"used_at", ColumnType::kTime}, {"ref", ColumnType::kName}}};

const Table kRelay{"relay", 1, {{"name", ColumnType::kName}, {"value", ColumnType::kText}}};
const Table kMeta{"meta", 1, {{"name", ColumnType::kName}, {"value", ColumnType::kText}}};

const std::vector<const Table*>& tables() {
  static const std::vector<const Table*> all{
      &kOrders,          &kRefs,          &kChanges,    &kDue,       &kCopies,
      &kStubs,           &kLists,         &kLedger,     &kHolds,     &kListSummaries,
      &kLedgerSummaries, &kHoldSummaries, &kSummarized, &kRefLookup, &kTags,
      &kBatchRefs,       &kBatchRefTimes, &kRelay,      &kMeta};
  return all;
}

}  // namespace orderbase::sharded
