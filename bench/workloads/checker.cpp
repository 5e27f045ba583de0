#include "workloads/checker.h"

#include <string>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "base/text.h"
#include "data/columns.h"
#include "data/orders.h"
#include "system/host.h"

namespace orderbase::bench {
namespace {

Result<> expect_cell(std::string_view what, CellKind kind, std::string_view actual,
                     std::string_view expected) {
  if (same_cell(kind, actual, expected)) return {};
  return failure(fmt::format("wrong answer: {} is {}, not {}", what, actual, expected));
}

Result<> expect_size(std::string_view what, std::size_t actual, std::size_t expected) {
  return expect_cell(what, CellKind::kText, std::to_string(actual), std::to_string(expected));
}

Result<> expect_number(std::string_view what, const Answer& answer, std::string_view expected) {
  TRY(expect_size("the number of rows", answer.size(), 1));
  return expect_cell(what, CellKind::kDecimal, answer[0].at(0), expected);
}

Result<> expect_order(const Row& row, OrderId id, const CreateOrder& order) {
  const Row expected = cells_of(order);
  // A peer may return more columns, which come last.
  if (row.size() <= kColumns.size()) return failure("wrong answer: an order lacks columns");
  TRY(expect_cell("an order's id", CellKind::kText, row[0], std::to_string(id)));
  for (std::size_t column = 0; column < kColumns.size(); ++column) {
    TRY(expect_cell(fmt::format("{} of order {}", kColumns[column].name, id), kColumns[column].kind,
                    row[column + 1], expected[column]));
  }
  return {};
}

Result<> expect_one_order(const Answer& answer, OrderId id, const CreateOrder& order) {
  TRY(expect_size("the number of orders with one id", answer.size(), 1));
  return expect_order(answer[0], id, order);
}

}  // namespace

Checker::Checker(Backend& backend, Model& model, std::vector<OrderId> ids)
    : backend_(backend), model_(model), ids_(std::move(ids)) {}

void Checker::record_sent(const Query& query) {
  if (const auto* create = std::get_if<Create>(&query)) model_.add(create->order);
  if (const auto* batch = std::get_if<CreateBatch>(&query)) {
    for (const CreateOrder& order : batch->orders) model_.add(order);
  }
}

Result<> Checker::check(const Query& query, const Answer& answer) {
  return std::visit([&](const auto& asked) { return this->check_answer(asked, answer); }, query);
}

Result<> Checker::check_accounts_of(const CreateOrder& order) {
  return ask_and_check(std::vector<Query>{Total{{Role::kSeller, order.seller}},
                                          BalanceOf{order.seller, order.symbol},
                                          BalanceOf{order.buyer, order.symbol}});
}

Result<> Checker::check_first_order() {
  return ask_and_check(std::vector<Query>{Get{ids_.front(), 0}});
}

Result<> Checker::ask_and_check(std::span<const Query> queries) {
  const std::vector<Answer> answers = TRY(ask(queries));
  for (std::size_t at = 0; at < queries.size(); ++at) TRY(check(queries[at], answers[at]));
  return {};
}

Result<> Checker::check_answer(const Create& create, const Answer& answer) {
  return read_back({&create.order, 1}, answer);
}

Result<> Checker::check_answer(const CreateBatch& batch, const Answer& answer) {
  return read_back(batch.orders, answer);
}

Result<> Checker::check_answer(const Get& get, const Answer& answer) const {
  return expect_one_order(answer, ids_.at(get.index), Orders::stored().at(get.index));
}

Result<> Checker::check_answer(const Page& page, const Answer& answer) const {
  const std::vector<std::uint64_t> indexes = model_.page(page);
  TRY(expect_size("the size of a page of " + page.list.party, answer.size(), indexes.size()));
  for (std::size_t at = 0; at < indexes.size(); ++at) {
    TRY(expect_order(answer[at], ids_.at(indexes[at]), Orders::stored().at(indexes[at])));
  }
  return {};
}

Result<> Checker::check_answer(const Total& total, const Answer& answer) const {
  return expect_number("the total of " + total.list.party, answer,
                       std::to_string(model_.total(total.list)));
}

Result<> Checker::check_answer(const BalanceOf& account, const Answer& answer) const {
  return expect_number("the balance of " + account.party, answer,
                       model_.balance(account).to_string());
}

Result<> Checker::check_answer(const Report& report, const Answer& answer) {
  constexpr std::size_t kKeys = 2;
  if (!reports_.contains(report.kind)) reports_[report.kind] = model_.report(report);
  const Answer& expected = reports_[report.kind];
  TRY(expect_size("the size of a report", answer.size(), expected.size()));
  for (std::size_t row = 0; row < expected.size(); ++row) {
    for (std::size_t cell = 0; cell < expected[row].size(); ++cell) {
      TRY(expect_cell("a report's cell for " + expected[row][0],
                      cell < kKeys ? CellKind::kText : CellKind::kDecimal, answer[row].at(cell),
                      expected[row][cell]));
    }
  }
  return {};
}

Result<> Checker::read_back(std::span<const CreateOrder> orders, const Answer& ids) {
  TRY(expect_size("the number of new ids", ids.size(), orders.size()));
  std::vector<Query> queries;
  for (const Row& row : ids) queries.emplace_back(Get{parse_unsigned(row.at(0)).value_or(0)});
  const std::vector<Answer> answers = TRY(ask(queries));
  for (std::size_t at = 0; at < orders.size(); ++at) {
    TRY(expect_one_order(answers[at], std::get<Get>(queries[at]).id, orders[at]));
  }
  return {};
}

Result<std::vector<Answer>> Checker::ask(std::span<const Query> queries) {
  const std::unique_ptr<Connection> connection = TRY(backend_.connect());
  std::deque<Request> requests;
  for (const Query& query : queries) requests.push_back(backend_.prepare(query));
  Round round = TRY(drive({&connection, 1}, requests, {.sample_stride = 1}));
  std::vector<Answer> answers;
  answers.reserve(queries.size());
  for (auto& [position, answer] : round.samples) answers.push_back(std::move(answer));
  return answers;
}

}  // namespace orderbase::bench
