#include "store/sharded/tables.h"

namespace orderbase::sharded {
namespace {

std::vector<Column> order_columns() {
  return {{"id", Kind::kNumber},
          {"version", Kind::kNumber},
          {"buyer", Kind::kName},
          {"seller", Kind::kName},
          {"document", Kind::kText}};
}

std::vector<Column> ref_columns() {
  return {{"ref", Kind::kName},
          {"buyer", Kind::kName},
          {"seller", Kind::kName},
          {"order_id", Kind::kNumber},
          {"created_at", Kind::kTime}};
}

}  // namespace

const Table kOrders{"orders", 1, order_columns()};
const Table kCopies{"seller_copies", 1, order_columns()};
const Table kRefs{"refs", 3, ref_columns()};
const Table kRefLookup{"ref_lookup", 3, ref_columns()};

const Table kChanges{
    "changes", 1, {{"position", Kind::kNumber}, {"at", Kind::kTime}, {"orders", Kind::kText}}};

const Table kLists{"lists",
                   3,
                   {{"party", Kind::kName},
                    {"created_at", Kind::kTime},
                    {"order_id", Kind::kNumber},
                    {"role", Kind::kName},
                    {"type", Kind::kName},
                    {"symbol", Kind::kName},
                    {"status", Kind::kName},
                    {"counterparty", Kind::kName}}};

const Table kLedger{"ledger",
                    5,
                    {{"party", Kind::kName},
                     {"at", Kind::kTime},
                     {"order_id", Kind::kNumber},
                     {"version", Kind::kNumber},
                     {"is_credit", Kind::kNumber},
                     {"counterparty", Kind::kName},
                     {"symbol", Kind::kName},
                     {"amount", Kind::kName}}};

const Table kListSummaries{"list_summaries",
                           4,
                           {{"level", Kind::kNumber},
                            {"party", Kind::kName},
                            {"created_at", Kind::kTime},
                            {"order_id", Kind::kNumber},
                            {"tally", Kind::kText}}};

const Table kLedgerSummaries{"ledger_summaries",
                             6,
                             {{"level", Kind::kNumber},
                              {"party", Kind::kName},
                              {"at", Kind::kTime},
                              {"order_id", Kind::kNumber},
                              {"version", Kind::kNumber},
                              {"is_credit", Kind::kNumber},
                              {"tally", Kind::kText}}};

const Table kSummarized{"summarized",
                        1,
                        {{"party", Kind::kName},
                         {"list_levels", Kind::kNumber},
                         {"list_until", Kind::kTime},
                         {"ledger_levels", Kind::kNumber},
                         {"ledger_until", Kind::kTime}}};

const Table kRelay{"relay", 1, {{"name", Kind::kName}, {"value", Kind::kText}}};
const Table kMeta{"meta", 1, {{"name", Kind::kName}, {"value", Kind::kText}}};

const std::vector<const Table*>& tables() {
  static const std::vector<const Table*> all{
      &kOrders,          &kRefs,       &kChanges,   &kCopies, &kLists, &kLedger, &kListSummaries,
      &kLedgerSummaries, &kSummarized, &kRefLookup, &kRelay,  &kMeta};
  return all;
}

}  // namespace orderbase::sharded
