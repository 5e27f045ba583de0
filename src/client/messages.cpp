#include "client/messages.h"

#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "base/text.h"
#include "json/document.h"
#include "json/fields.h"
#include "json/writer.h"
#include "orders/command_json.h"
#include "orders/order_json.h"

namespace orderbase::client {
namespace {

// Empty if the member is missing or null.
std::string_view text_of(json::Value object, std::string_view key) {
  const std::optional<json::Value> member = object.find(key);
  return member && !member->is_null() ? member->text() : "";
}

std::optional<std::string> optional_text_of(json::Value object, std::string_view key) {
  const std::string_view text = text_of(object, key);
  return text.empty() ? std::nullopt : std::optional<std::string>(text);
}

std::shared_ptr<const ErrorDetails> read_error_details(json::Value error) {
  ErrorDetails details{.status = optional_text_of(error, "status"),
                       .version = parse_unsigned(text_of(error, "version")),
                       .party = optional_text_of(error, "party"),
                       .symbol = optional_text_of(error, "symbol"),
                       .available = optional_text_of(error, "available"),
                       .index = parse_unsigned(text_of(error, "index"))};
  if (!details.status && !details.party && !details.index) return nullptr;
  return std::make_shared<const ErrorDetails>(std::move(details));
}

std::optional<Error> read_error(json::Value holder) {
  const std::optional<json::Value> error = holder.find("error");
  if (!error) return std::nullopt;
  const std::optional<ErrorCode> code = error_code_named(text_of(*error, "code"));
  if (!code) return std::nullopt;
  return Error{*code, std::string(text_of(*error, "message")),
               std::string(text_of(*error, "param")), parse_unsigned(text_of(*error, "id")),
               read_error_details(*error)};
}

std::optional<Result<Outcome>> read_result(json::Value result) {
  const std::string_view name = text_of(result, "result");
  if (name == "rejected") return read_error(result);
  const std::optional<OrderId> id = parse_unsigned(text_of(result, "id"));
  if (id && name == "created") return Outcome{Effect::kCreated, *id};
  if (id && name == "exists") return Outcome{Effect::kUnchanged, *id};
  if (id && name == "updated") return Outcome{Effect::kUpdated, *id};
  return std::nullopt;
}

Error unexpected_reply(int status, std::string_view body) {
  return {ErrorCode::kOutcomeUnknown,
          fmt::format("the reply is not one of Orderbase's: status {}, {}", status, excerpt(body))};
}

}  // namespace

bool is_restore(const Batch& batch) {
  return !batch.commands.empty() && std::holds_alternative<RestoreOrder>(batch.commands.front());
}

Result<std::string> batch_body(const Batch& batch) {
  const Error unsupported{
      ErrorCode::kUnsupported,
      "a batch sent to a server takes only creates with one on_conflict or only "
      "restores, and returns only their ids"};
  if (batch.return_orders) return unsupported;
  std::optional<OnConflict> on_conflict;
  std::string body;
  json::Writer out(body);
  out.begin_object().key("orders").begin_array();
  for (const Command& command : batch.commands) {
    if (command.index() != batch.commands.front().index()) return unsupported;
    if (const auto* restore = std::get_if<RestoreOrder>(&command)) {
      write_exported(out, restore->order);
      continue;
    }
    const auto* create = std::get_if<CreateOrder>(&command);
    if (create == nullptr || (on_conflict && on_conflict != create->on_conflict))
      return unsupported;
    on_conflict = create->on_conflict;
    write_create(out, *create);
  }
  out.end_array()
      .key("on_conflict")
      .string(on_conflict == OnConflict::kUpdate ? "update" : "error");
  if (batch.ref) out.key("ref").string(batch.ref->name);
  out.key("atomic").boolean(batch.atomic).end_object();
  return body;
}

BatchResult read_batch_reply(std::string_view body, std::size_t orders) {
  const Result<json::Document> document = json::Document::parse(body);
  const std::optional<json::Value> results =
      document ? document->root().find("results") : std::nullopt;
  if (!results) return unexpected_reply(200, body);
  std::vector<Result<Outcome>> outcomes;
  outcomes.reserve(orders);
  for (const json::Value result : *results) {
    std::optional<Result<Outcome>> outcome = read_result(result);
    if (!outcome) return unexpected_reply(200, body);
    outcomes.push_back(*std::move(outcome));
  }
  if (outcomes.size() != orders) return unexpected_reply(200, body);
  return outcomes;
}

Result<ChangePage> read_change_page(std::string_view body) {
  ChangePage page;
  const auto take = [&page](Result<json::Value> order) -> Result<> {
    page.orders.push_back(TRY(read_exported(TRY(std::move(order)))));
    return {};
  };
  const json::Document rest =
      TRY(json::Document::parse_streaming(body, "data", kExportLimits, take));
  page.next_cursor = TRY(json::text_member(rest.root(), "next_cursor"));
  page.caught_up = text_of(rest.root(), "caught_up") == "true";
  if (const Result<json::Value> damaged = json::member(rest.root(), "damaged")) {
    for (const json::Value id : *damaged)
      page.damaged.push_back(parse_unsigned(id.text()).value_or(0));
  }
  return page;
}

Result<Lifecycle> read_statuses_reply(std::string_view body) {
  const json::Document document = TRY(json::Document::parse(body));
  const json::Value settles = TRY(json::member(document.root(), "settles"));
  const json::Value moves = TRY(json::member(document.root(), "next"));
  std::vector<Lifecycle::Status> statuses;
  for (const json::Value status : moves) {
    statuses.push_back({std::string(status.key()), text_of(settles, status.key()) == "true"});
    for (const json::Value next : status) statuses.back().next.emplace_back(next.text());
  }
  return Lifecycle::define(std::move(statuses), TRY(json::text_member(document.root(), "initial")),
                           optional_text_of(document.root(), "expired"));
}

Result<std::string> body_or_error(http::Reply reply) {
  if (reply.status / 100 == 2) return std::move(reply.body);
  const Result<json::Document> document = json::Document::parse(reply.body);
  const std::optional<Error> error = document ? read_error(document->root()) : std::nullopt;
  return error.value_or(unexpected_reply(reply.status, reply.body));
}

}  // namespace orderbase::client
