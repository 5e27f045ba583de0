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

Result<Lifecycle> Lifecycle::define(std::vector<Status> statuses, std::string initial) {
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

}  // namespace orderbase
