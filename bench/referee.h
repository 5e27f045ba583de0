#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/result.h"
#include "contender.h"
#include "driver.h"
#include "model.h"
#include "query.h"

namespace orderbase::bench {

// Judges the answers of one loaded contender. A wrong one is an error that says how it differs.
class Referee {
 public:
  // `model` holds the stored orders, and `ids` are those that the contender gave them.
  Referee(Contender& contender, Model& model, std::vector<OrderId> ids);

  const Model& model() const { return model_; }
  std::span<const OrderId> stored_ids() const { return ids_; }

  // Must hear of every query that was sent, in order.
  void note_sent(const Query& query);

  // New orders are read back. Pages can be judged only until an order has been created.
  Result<> check(const Query& query, const Answer& answer);
  // Asks for the total and the balances that the order's parties should now have.
  Result<> check_accounts_of(const CreateOrder& order);
  // Asks for an order, to see that the contender answers.
  Result<> check_first_order();

 private:
  Result<> judge(const Create& create, const Answer& answer);
  Result<> judge(const CreateBatch& batch, const Answer& answer);
  Result<> judge(const Get& get, const Answer& answer) const;
  Result<> judge(const Page& page, const Answer& answer) const;
  Result<> judge(const Total& total, const Answer& answer) const;
  Result<> judge(const BalanceOf& account, const Answer& answer) const;
  Result<> judge(const Report& report, const Answer& answer);

  Result<> ask_and_check(std::span<const Query> queries);
  Result<> read_back(std::span<const CreateOrder> orders, const Answer& ids);
  Result<std::vector<Answer>> ask(std::span<const Query> queries);

  Contender& contender_;
  Model& model_;
  std::vector<OrderId> ids_;
  std::map<ReportKind, Answer> reports_;  // each kind is always asked about the same time
};

}  // namespace orderbase::bench
