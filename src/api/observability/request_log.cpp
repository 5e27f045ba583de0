#include "api/observability/request_log.h"

#include <algorithm>
#include <utility>

namespace orderbase::api {
namespace {

constexpr int kLinesPerSecond = 20;

// Leaves out unknown parameters, which may be misplaced secrets. Hides search words and cursors,
// since the text that was searched for may be erased later.
std::string redacted_target(const net::Target& given, const Route& route) {
  net::Target target{.segments = given.segments};
  for (const auto& [name, value] : given.parameters) {
    if (std::ranges::find(route.parameters, name, &ParameterSpec::name) == route.parameters.end())
      continue;
    target.parameters.push_back({name, name == "q" || name == "cursor" ? "..." : value});
  }
  constexpr std::size_t kMaxTargetBytes = 1000;
  return target.to_string().substr(0, kMaxTargetBytes);
}

}  // namespace

bool RequestLog::is_admin_action(const http::RequestInfo& info) const {
  if (!info.route || static_cast<Role>(info.role) != Role::kAdmin) return false;
  const Route& route = routes_[*info.route];
  return route.role == Role::kAdmin && route.method != "GET";
}

LogFields RequestLog::fields_of(const http::RequestInfo& info) const {
  LogFields fields{{"request_id", info.id}, {"client", info.peer}};
  if (!info.caller.empty()) fields.push_back({"token", info.caller});
  if (!info.route) return fields;
  const Route& route = routes_[*info.route];
  fields.push_back({"method", std::string(route.method)});
  fields.push_back({"target", redacted_target(info.target, route)});
  return fields;
}

void RequestLog::note_start(const http::RequestInfo& info) const {
  if (is_admin_action(info)) log_info("admin action", fields_of(info));
}

void RequestLog::note_record(const http::RequestInfo& info, std::string key) const {
  LogFields fields = fields_of(info);
  fields.push_back({"record", std::move(key)});
  log_info("admin action", fields);
}

void RequestLog::note_override(const http::RequestInfo& info) const {
  LogFields fields = fields_of(info);
  fields.push_back({"override", "true"});
  log_info("admin action", fields);
}

void RequestLog::note_answer(const http::RequestInfo& info, const http::Response& response,
                             std::chrono::nanoseconds took) {
  const auto fields = [&] {
    LogFields all = fields_of(info);
    all.push_back({"status", response.status});
    if (response.error) all.push_back({"code", std::string(name_of(*response.error))});
    all.push_back({"ms", std::chrono::floor<std::chrono::milliseconds>(took).count()});
    return all;
  };
  if (is_admin_action(info)) return log_info("admin action ended", fields());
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
  if (++lines_in_second_ > kLinesPerSecond) {
    ++left_out_;
    return;
  }
  if (left_out_ > 0) fields.push_back({"left_out_before", std::exchange(left_out_, 0)});
  lock.unlock();
  log_warning(message, fields);
}

}  // namespace orderbase::api
