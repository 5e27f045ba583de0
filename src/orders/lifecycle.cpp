#include "orders/lifecycle.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"

namespace orderbase {

Lifecycle::Lifecycle()
    : statuses_{
          {"pending", false, {"paid", "shipped", "delivered", "completed", "cancelled"}},
          {"paid", true, {"shipped", "delivered", "completed", "cancelled", "refunded"}},
          {"shipped", true, {"delivered", "completed", "cancelled", "refunded"}},
          {"delivered", true, {"completed", "refunded"}},
          {"completed", true, {"refunded"}},
          {"cancelled", false, {}},
          {"refunded", false, {}},
      },
      initial_("pending") {}

Result<Lifecycle> Lifecycle::define(std::vector<Status> statuses, std::string initial,
                                    std::optional<std::string> expired) {
  if (statuses.empty()) return invalid_parameter("lifecycle", "must define a status");
  Lifecycle lifecycle;
  lifecycle.statuses_ = std::move(statuses);
  lifecycle.initial_ = std::move(initial);
  for (const Status& status : lifecycle.statuses_) {
    TRY(check_name(status.name, "lifecycle status"));
    if (lifecycle.find(status.name) != &status) {
      return invalid_parameter("lifecycle", fmt::format("defines {} twice", excerpt(status.name)));
    }
    for (const std::string& next : status.next) {
      TRY(lifecycle.check(next, "lifecycle.next." + status.name));
    }
  }
  TRY(lifecycle.check(lifecycle.initial_, "lifecycle.initial"));
  if (!expired) return lifecycle;
  TRY(lifecycle.check(*expired, "lifecycle.expired"));
  if (lifecycle.settles(*expired) || *expired == kRefundedStatus)
    return invalid_parameter("lifecycle.expired",
                             "must be a status that neither settles nor refunds");
  lifecycle.expired_ = *std::move(expired);
  return lifecycle;
}

Result<> Lifecycle::check(std::string_view status, std::string_view param) const {
  if (find(status) != nullptr) return {};
  return invalid_parameter(
      param, fmt::format("must be one of {}, not {}", fmt::join(names(), ", "), excerpt(status)));
}

std::vector<std::string> Lifecycle::names() const {
  std::vector<std::string> all;
  all.reserve(statuses_.size());
  for (const Status& status : statuses_) all.push_back(status.name);
  return all;
}

Lifecycle Lifecycle::sorted() const {
  Lifecycle copy = *this;
  std::ranges::sort(copy.statuses_, {}, &Status::name);
  for (Status& status : copy.statuses_) std::ranges::sort(status.next);
  return copy;
}

bool Lifecycle::settles(std::string_view status) const {
  const Status* found = find(status);
  return found != nullptr && found->settles;
}

bool Lifecycle::is_final(std::string_view status) const {
  const Status* found = find(status);
  return found != nullptr && found->next.empty();
}

bool Lifecycle::allows(std::string_view from, std::string_view to) const {
  const Status* found = find(from);
  return found != nullptr && std::ranges::find(found->next, to) != found->next.end();
}

bool Lifecycle::leads(std::string_view from, std::string_view to) const {
  std::vector<const Status*> reached;
  if (const Status* start = find(from)) reached.push_back(start);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const std::string& next : reached[i]->next) {
      if (next == to) return true;
      if (std::ranges::find(reached, find(next)) == reached.end()) reached.push_back(find(next));
    }
  }
  return false;
}

const Lifecycle::Status* Lifecycle::find(std::string_view name) const {
  const auto found = std::ranges::find(statuses_, name, &Status::name);
  return found == statuses_.end() ? nullptr : &*found;
}

void write_lifecycle(json::Writer& out, const Lifecycle& lifecycle) {
  out.begin_object().key("initial").string(lifecycle.initial());
  if (lifecycle.expired() != kDefaultExpiredStatus) out.key("expired").string(lifecycle.expired());
  out.key("statuses").begin_array();
  for (const Lifecycle::Status& status : lifecycle.statuses()) {
    out.begin_object().key("name").string(status.name).key("settles").boolean(status.settles);
    out.key("next").begin_array();
    for (const std::string& next : status.next) out.string(next);
    out.end_array().end_object();
  }
  out.end_array().end_object();
}

}  // namespace orderbase
