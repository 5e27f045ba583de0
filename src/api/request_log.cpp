#include "api/request_log.h"

#include <algorithm>
#include <utility>

#include "api/routes.h"

namespace orderbase::api {
namespace {

constexpr int kLinesASecond = 20;

bool is_admin_action(const http::Visit& visit) {
  if (!visit.route || static_cast<Role>(visit.rank) != Role::kAdmin) return false;
  const Route& route = routes()[*visit.route];
  return route.role == Role::kAdmin && route.method != "GET";
}

// An unknown parameter may be a misplaced secret, and what is searched for may be erased later.
std::string harmless_target(const http::Target& given, const Route& route) {
  http::Target target{.segments = given.segments};
  for (const auto& [name, value] : given.parameters) {
    if (std::ranges::find(route.parameters, name, &Accepted::name) == route.parameters.end())
      continue;
    target.parameters.push_back({name, name == "q" || name == "cursor" ? "..." : value});
  }
  constexpr std::size_t kMaxTargetBytes = 1000;
  return target.to_string().substr(0, kMaxTargetBytes);
}

LogFields fields_of(const http::Visit& visit) {
  LogFields fields{{"request_id", visit.id}, {"client", visit.peer}};
  if (!visit.caller.empty()) fields.push_back({"token", visit.caller});
  if (!visit.route) return fields;
  const Route& route = routes()[*visit.route];
  fields.push_back({"method", std::string(route.method)});
  fields.push_back({"target", harmless_target(visit.target, route)});
  return fields;
}

}  // namespace

void RequestLog::note_start(const http::Visit& visit) {
  if (is_admin_action(visit)) log_info("admin action", fields_of(visit));
}

void RequestLog::note_record(const http::Visit& visit, std::string key) {
  LogFields fields = fields_of(visit);
  fields.push_back({"record", std::move(key)});
  log_info("admin action", fields);
}

void RequestLog::note_answer(const http::Visit& visit, const http::Response& response,
                             std::chrono::nanoseconds took) {
  const auto fields = [&] {
    LogFields all = fields_of(visit);
    all.push_back({"status", response.status});
    if (response.error) all.push_back({"code", std::string(name_of(*response.error))});
    all.push_back({"ms", std::chrono::floor<std::chrono::milliseconds>(took).count()});
    return all;
  };
  if (is_admin_action(visit)) return log_info("admin action ended", fields());
  if (response.status == 401 || response.status == 403 || response.status == 429)
    return warn("request denied", fields());
  if (response.status >= 500) return warn("request failed", fields());
  if (took >= slow_) warn("slow request", fields());
}

void RequestLog::warn(std::string_view message, LogFields fields) {
  std::unique_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now - second_began_ >= std::chrono::seconds(1)) {
    second_began_ = now;
    lines_in_second_ = 0;
  }
  if (++lines_in_second_ > kLinesASecond) {
    ++left_out_;
    return;
  }
  if (left_out_ > 0) fields.push_back({"left_out_before", std::exchange(left_out_, 0)});
  lock.unlock();
  log_warning(message, fields);
}

}  // namespace orderbase::api
