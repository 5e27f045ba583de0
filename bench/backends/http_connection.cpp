#include "backends/http_connection.h"

#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>
#include <variant>

#include <fmt/format.h>

#include "backends/socket_connection.h"
#include "data/columns.h"
#include "json/document.h"
#include "json/fields.h"
#include "json/writer.h"
#include "net/target.h"
#include "orders/command_json.h"
#include "system/host.h"

namespace orderbase::bench {
namespace {

constexpr std::size_t kQuotedBodyBytes = 500;

std::string message_with_body(std::string_view method, std::string_view target,
                              std::string_view body) {
  return fmt::format(
      "{} {} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
      "Content-Length: {}\r\n\r\n{}",
      method, target, body.size(), body);
}

net::Target target_of(const List& list) {
  net::Target target{{"v1", "orders"}, {{name_of(list.role), list.party}}};
  if (list.filter) {
    target.parameters.push_back({"type", list.filter->type});
    target.parameters.push_back({"symbol", list.filter->symbol});
    target.parameters.push_back({"status", list.filter->status});
  }
  return target;
}

struct HttpTranslator {
  Request operator()(const Create& create) const {
    std::string body;
    json::Writer out(body);
    write_create(out, create.order);
    return http_post("create", "/v1/orders", body, 1);
  }

  Request operator()(const CreateBatch& batch) const {
    std::string body;
    json::Writer out(body);
    out.begin_object().key("orders").begin_array();
    for (const CreateOrder& order : batch.orders) write_create(out, order);
    out.end_array().end_object();
    return http_post("batch", "/v1/orders/batch", body, batch.orders.size());
  }

  Request operator()(const Get& order) const {
    return http_get("order", fmt::format("/v1/orders/{}", order.id));
  }

  Request operator()(const Page& page) const {
    net::Target target = target_of(page.list);
    target.parameters.push_back({"limit", std::to_string(kPageSize)});
    if (page.number > 1) target.parameters.push_back({"page", std::to_string(page.number)});
    return http_get("page", target.to_string());
  }

  Request operator()(const Total& total) const {
    net::Target target = target_of(total.list);
    target.parameters.push_back({"limit", "1"});
    target.parameters.push_back({"total", "true"});
    return http_get("total", target.to_string());
  }

  Request operator()(const BalanceOf& balance) const {
    const net::Target target{{"v1", "accounts", balance.party, "balances"}};
    Request request = http_get("balance", target.to_string());
    request.parts.push_back(balance.symbol);  // not sent; it selects a balance from the reply
    return request;
  }

  Request operator()(const Report& report) const {
    const bool by_day = report.kind == ReportKind::kByDay;
    return http_get("report", fmt::format("/v1/reports?from={}&to={}&group_by={}",
                                          format_time(report.from), format_time(report.to),
                                          by_day ? "day" : "seller&sort=settled&limit=10"));
  }
};

std::size_t occurrences(std::string_view word, std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find(word, at)) != std::string_view::npos; ++at) ++count;
  return count;
}

Result<Row> value_row(json::Value object, std::string_view key) {
  return Row{std::string(TRY(member(object, key)).text())};
}

Result<std::string> cell_of(json::Value order, const Column& column) {
  const json::Value value = TRY(member(order, column.name));
  if (column.kind == CellKind::kJson) return json::to_string(value);
  if (column.kind != CellKind::kTime) return std::string(value.text());
  return std::to_string(TRY(parse_time(value.text(), column.name)));
}

Result<Row> id_row(json::Value order) {
  return value_row(order, "id");
}

// The databases answer a create with its id alone, so the generator parses no more than that here.
Result<Row> leading_id(std::string_view order) {
  constexpr std::string_view kStart = R"({"id":")";
  if (!order.starts_with(kStart)) return failure("an order starts with " + excerpt(order));
  order.remove_prefix(kStart.size());
  return Row{std::string(order.substr(0, order.find('"')))};
}

Result<Row> order_row(json::Value order) {
  Row row = TRY(id_row(order));
  for (const Column& column : kColumns) row.push_back(TRY(cell_of(order, column)));
  return row;
}

Result<Answer> rows_in(json::Value reply, std::string_view key, Result<Row> (*read)(json::Value)) {
  Answer rows;
  for (const json::Value element : TRY(member(reply, key))) rows.push_back(TRY(read(element)));
  return rows;
}

Result<Row> report_row(json::Value group) {
  const std::optional<json::Value> period = group.find("period");
  Row row{period ? std::to_string(TRY(parse_time(period->text(), "period")))
                 : TRY(json::text_member(group, "seller"))};
  for (const char* key : {"symbol", "count", "amount", "settled"})
    row.emplace_back(TRY(member(group, key)).text());
  return row;
}

Result<Row> balance_row(json::Value reply, std::string_view symbol) {
  for (const json::Value balance : TRY(member(reply, "data"))) {
    if (TRY(member(balance, "symbol")).text() == symbol) return value_row(balance, "balance");
  }
  return Row{"0"};
}

Result<Row> board_row(json::Value page) {
  Row row;
  for (const json::Value player : TRY(member(page, "data"))) {
    row.push_back(TRY(json::text_member(player, "member")));
    row.emplace_back(TRY(member(TRY(member(player, "fields")), "score")).text());
  }
  return row;
}

constexpr std::string_view kVersion = "HTTP/1.1 ";
constexpr std::string_view kEndOfHead = "\r\n\r\n";

Result<std::size_t> content_length(std::string_view head) {
  constexpr std::string_view kName = "\ncontent-length:";
  for (std::size_t at = 0; (at = head.find('\n', at)) != std::string_view::npos; ++at) {
    if (head.size() - at > kName.size() &&
        strncasecmp(&head[at], kName.data(), kName.size()) == 0) {
      return std::strtoull(&head[at + kName.size()], nullptr, 10);
    }
  }
  return failure("a reply has no Content-Length: " + excerpt(head));
}

class HttpConnection : public SocketConnection {
 public:
  using SocketConnection::SocketConnection;

  Result<Answer> take_answer() override { return read_answer(request(), body_); }

 private:
  Result<IoState> read_reply(std::string_view reply) override {
    const std::size_t head_size = reply.find(kEndOfHead);
    if (head_size == std::string_view::npos) return IoState::kWantsRead;
    if (!reply.starts_with(kVersion)) return failure("a reply is not HTTP: " + excerpt(reply));
    body_ = reply.substr(head_size + kEndOfHead.size());
    if (body_.size() < TRY(content_length(reply.substr(0, head_size)))) {
      return IoState::kWantsRead;
    }
    TRY(check_reply(request(), reply.substr(kVersion.size(), 3), body_));
    return IoState::kDone;
  }

  std::string_view body_;
};

}  // namespace

Request http_request(const Query& query) {
  return std::visit(HttpTranslator{}, query);
}

Request http_get(std::string kind, std::string_view target) {
  return {std::move(kind), {fmt::format("GET {} HTTP/1.1\r\nHost: localhost\r\n\r\n", target)}};
}

Request http_post(std::string kind, std::string_view target, std::string_view body,
                  std::size_t orders) {
  return {std::move(kind), {message_with_body("POST", target, body)}, orders};
}

Request http_patch(std::string kind, std::string_view target, std::string_view body) {
  return {std::move(kind), {message_with_body("PATCH", target, body)}};
}

Request as_stale(Request read) {
  std::string& message = read.parts.front();
  const std::size_t end = message.find(" HTTP/1.1");
  message.insert(end, message.find('?') < end ? "&stale=true" : "?stale=true");
  return read;
}

Result<> check_reply(const Request& request, std::string_view status, std::string_view body) {
  const std::string_view kind = request.kind;
  if (status == (kind == "create" ? "201" : "200") &&
      (kind != "batch" || occurrences(R"(created")", body) == request.min_rows)) {
    return {};
  }
  Error unexpected = failure(fmt::format("an unexpected reply to a {} request: {} {}", kind, status,
                                         body.substr(0, kQuotedBodyBytes)));
  if (body.starts_with(R"({"error":{"code":"overloaded")"))
    unexpected.code = ErrorCode::kOverloaded;
  return unexpected;
}

Result<Answer> read_answer(const Request& request, std::string_view body) {
  if (request.kind == "create") return Answer(1, TRY(leading_id(body)));
  const json::Document document = TRY(json::Document::parse(body));
  const json::Value reply = document.root();
  if (request.kind == "batch") return rows_in(reply, "results", id_row);
  if (request.kind == "page") return rows_in(reply, "data", order_row);
  if (request.kind == "search") return rows_in(reply, "data", id_row);
  if (request.kind == "report") return rows_in(reply, "data", report_row);
  if (request.kind == "anything") return Answer(1);
  if (request.kind == "board") return Answer(1, TRY(board_row(reply)));
  if (request.kind == "rank")
    return Answer(1, {std::to_string(TRY(json::count_member(reply, "rank")) - 1)});
  if (request.kind == "order") return Answer(1, TRY(order_row(reply)));
  if (request.kind == "total") return Answer(1, TRY(value_row(reply, "total")));
  return Answer(1, TRY(balance_row(reply, request.parts.back())));
}

Result<std::unique_ptr<Connection>> connect_to_orderbase(std::uint16_t port) {
  return std::make_unique<HttpConnection>(TRY(connect_to_loopback(port)));
}

}  // namespace orderbase::bench
