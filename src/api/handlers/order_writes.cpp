#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <variant>
#include <vector>

#include <fmt/core.h>

#include "api/handlers/handlers.h"
#include "api/request/replies.h"
#include "orders/command_json.h"
#include "orders/decide.h"
#include "orders/fingerprint.h"

namespace orderbase::api {
namespace {

using http::Exchange;
using Outcomes = std::vector<Result<Outcome>>;
using Render = std::function<http::Response(const Outcomes&)>;

// `render` runs on the connection's thread, so that the store's thread can start the next commit.
void submit(Store& store, const Exchange& exchange, Batch batch, Render render) {
  store.write(std::move(batch), [exchange, render = std::move(render)](BatchResult result) mutable {
    exchange.post([render = std::move(render), result = std::move(result)](const Exchange& open) {
      open.respond(result ? render(*result) : error_reply(result.error()));
    });
  });
}

// The routes take the role write, but only an admin may pass the rules' floors.
Result<> admit_override(StoreContext& context, const Exchange& exchange, Role role) {
  if (role != Role::kAdmin) {
    return Error{ErrorCode::kForbidden,
                 fmt::format("override needs the role admin, and the token has the role {}",
                             role_name(role)),
                 "override"};
  }
  exchange.post([&log = context.log](const Exchange& open) { log.note_override(open.info()); });
  return {};
}

Result<> write_one(StoreContext& context, const Exchange& exchange, Role role, Command command) {
  if (overrides_floors(command)) TRY(admit_override(context, exchange, role));
  // A new refund gets 201, although its effect on the order is an update.
  const Effect creates =
      std::holds_alternative<RefundOrder>(command) ? Effect::kUpdated : Effect::kCreated;
  Batch batch{.return_orders = true};
  batch.admit_large_order = [exchange]() -> Result<> {
    if (!exchange.responses_are_backed_up()) return {};
    return Error{ErrorCode::kOverloaded, "the server holds too many unsent replies; try again"};
  };
  batch.commands.push_back(std::move(command));
  submit(context.store, exchange, std::move(batch), [creates](const Outcomes& outcomes) {
    const Result<Outcome>& outcome = outcomes.front();
    if (!outcome) return error_reply(outcome.error());
    return order_reply(*outcome->order, outcome->effect == creates ? 201 : 200);
  });
  return {};
}

std::string_view result_name(Effect effect) {
  if (effect == Effect::kUnchanged) return "exists";
  return effect == Effect::kCreated ? "created" : "updated";
}

void write_rejection(json::Writer& out, const Error& error) {
  write_error(out.begin_object().key("result").string("rejected").key("error"), error);
  out.end_object();
}

void write_outcome(json::Writer& out, const Result<Outcome>& outcome) {
  if (!outcome) return write_rejection(out, outcome.error());
  out.begin_object().key("result").string(result_name(outcome->effect));
  out.key("id").id(outcome->id).end_object();
}

http::Response batch_reply(const std::vector<MalformedEntry>& malformed, const Outcomes& outcomes) {
  return json_reply([&](json::Writer& out) {
    out.begin_object().key("results").begin_array();
    auto next_malformed = malformed.begin();
    auto next_outcome = outcomes.begin();
    for (std::size_t index = 0; index < malformed.size() + outcomes.size(); ++index) {
      if (next_malformed != malformed.end() && next_malformed->index == index) {
        write_rejection(out, next_malformed++->error);
      } else {
        write_outcome(out, *next_outcome++);
      }
    }
    out.end_array().end_object();
  });
}

Result<> write_many(StoreContext& context, const Exchange& exchange, Role role,
                    BatchRequest request) {
  if (std::ranges::any_of(request.commands, overrides_floors))
    TRY(admit_override(context, exchange, role));
  if (request.atomic && !request.malformed.empty())
    return in_batch(request.malformed.front().error, request.malformed.front().index);
  Batch batch{.commands = std::move(request.commands), .atomic = request.atomic};
  if (request.ref) batch.ref = BatchRef{*std::move(request.ref), fingerprint_of(batch.commands)};
  submit(context.store, exchange, std::move(batch),
         [malformed = std::move(request.malformed)](const Outcomes& outcomes) {
           return batch_reply(malformed, outcomes);
         });
  return {};
}

Result<std::optional<OnConflict>> read_on_conflict(const Query& query) {
  const std::optional<std::string_view> text = query.text("on_conflict");
  if (!text) return std::nullopt;
  return TRY(parse_on_conflict(*text));
}

}  // namespace

Result<> create_order(const StoreCall& call) {
  const OnConflict on_conflict = TRY(read_on_conflict(call.query)).value_or(OnConflict::kError);
  const auto parse = [on_conflict](std::string_view body) {
    Result<CreateOrder> create = parse_create(body);
    if (create) create->on_conflict = on_conflict;
    return create;
  };
  return call.parse_then(parse, write_one);
}

Result<> create_orders(const StoreCall& call) {
  TRY(call.context.store.check_backlog());  // the backlog may have grown while the body arrived
  const std::optional<OnConflict> on_conflict = TRY(read_on_conflict(call.query));
  const auto parse = [on_conflict](std::string_view body) {
    return parse_batch(body, on_conflict);
  };
  return call.parse_then(parse, write_many);
}

Result<> restore_orders(const StoreCall& call) {
  return call.parse_then(parse_restore, write_many);
}

Result<> patch_order(const StoreCall& call) {
  const auto parse = [id = call.order_id()](std::string_view body) {
    return parse_patch(id, body);
  };
  return call.parse_then(parse, write_one);
}

Result<> refund_order(const StoreCall& call) {
  const auto parse = [id = call.order_id()](std::string_view body) {
    return parse_refund(id, body);
  };
  return call.parse_then(parse, write_one);
}

Result<> erase_order(const StoreCall& call) {
  const auto parse = [id = call.order_id()](std::string_view body) {
    return parse_erase(id, body);
  };
  return call.parse_then(parse, write_one);
}

}  // namespace orderbase::api
