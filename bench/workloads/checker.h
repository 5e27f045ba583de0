#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "backends/backend.h"
#include "base/result.h"
#include "data/model.h"
#include "data/query.h"
#include "measure/driver.h"

namespace orderbase::bench {

// Checks the answers of one loaded backend against the model. A wrong answer is an error that says
// how it differs.
class Checker {
 public:
  // `model` holds the stored orders, and `ids` are the ids that the backend gave them.
  Checker(Backend& backend, Model& model, std::vector<OrderId> ids);

  const Model& model() const { return model_; }
  std::span<const OrderId> stored_ids() const { return ids_; }

  // Must be called for every query that was sent, in order.
  void record_sent(const Query& query);

  // A create is checked by reading its orders back. Pages can be checked only before any create.
  Result<> check(const Query& query, const Answer& answer);
  // Asks for the total and the balances that the order's parties should now have.
  Result<> check_accounts_of(const CreateOrder& order);
  // Reads one order, to check that the backend answers.
  Result<> check_first_order();

 private:
  Result<> check_answer(const Create& create, const Answer& answer);
  Result<> check_answer(const CreateBatch& batch, const Answer& answer);
  Result<> check_answer(const Get& get, const Answer& answer) const;
  Result<> check_answer(const Page& page, const Answer& answer) const;
  Result<> check_answer(const Total& total, const Answer& answer) const;
  Result<> check_answer(const BalanceOf& account, const Answer& answer) const;
  Result<> check_answer(const Report& report, const Answer& answer);

  Result<> ask_and_check(std::span<const Query> queries);
  Result<> read_back(std::span<const CreateOrder> orders, const Answer& ids);
  Result<std::vector<Answer>> ask(std::span<const Query> queries);

  Backend& backend_;
  Model& model_;
  std::vector<OrderId> ids_;
  std::map<ReportKind, Answer> reports_;  // a cache: each kind always has the same period
};

}  // namespace orderbase::bench
