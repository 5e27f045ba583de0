#include "store/sharded/tables/tables.h"

namespace orderbase::sharded {
namespace {

std::vector<Column> order_columns() {
  return {{"id", ColumnType::kNumber},
          {"version", ColumnType::kNumber},
          {"buyer", ColumnType::kName},
          {"seller", ColumnType::kName},
          {"document", ColumnType::kText}};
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
const Table kCopies{"seller_copies", 1, order_columns()};
const Table kRefs{"refs", 3, ref_columns()};
const Table kRefLookup{"ref_lookup", 3, ref_columns()};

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
                    5,
                    {{"party", ColumnType::kName},
                     {"at", ColumnType::kTime},
                     {"order_id", ColumnType::kNumber},
                     {"version", ColumnType::kNumber},
                     {"is_credit", ColumnType::kNumber},
                     {"counterparty", ColumnType::kName},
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
                             6,
                             {{"level", ColumnType::kNumber},
                              {"party", ColumnType::kName},
                              {"at", ColumnType::kTime},
                              {"order_id", ColumnType::kNumber},
                              {"version", ColumnType::kNumber},
                              {"is_credit", ColumnType::kNumber},
                              {"tally", ColumnType::kText}}};

const Table kSummarized{"summarized",
                        1,
                        {{"party", ColumnType::kName},
                         {"list_levels", ColumnType::kNumber},
                         {"list_until", ColumnType::kTime},
                         {"ledger_levels", ColumnType::kNumber},
                         {"ledger_until", ColumnType::kTime}}};

const Table kRelay{"relay", 1, {{"name", ColumnType::kName}, {"value", ColumnType::kText}}};
const Table kMeta{"meta", 1, {{"name", ColumnType::kName}, {"value", ColumnType::kText}}};

const std::vector<const Table*>& tables() {
  static const std::vector<const Table*> all{
      &kOrders,          &kRefs,       &kChanges,   &kCopies, &kLists, &kLedger, &kListSummaries,
      &kLedgerSummaries, &kSummarized, &kRefLookup, &kRelay,  &kMeta};
  return all;
}

}  // namespace orderbase::sharded
