#include "base/error.h"

#include <algorithm>
#include <array>

#include <boost/locale/encoding_utf.hpp>
#include <fmt/core.h>

#include "base/text.h"

namespace orderbase {
namespace {

struct CodeInfo {
  ErrorCode code;
  std::string_view name;
  int http_status;
};

constexpr auto kCodes = std::to_array<CodeInfo>({
    {ErrorCode::kInvalidJson, "invalid_json", 400},
    {ErrorCode::kInvalidParameter, "invalid_parameter", 400},
    {ErrorCode::kUnsupported, "unsupported", 400},
    {ErrorCode::kUnauthorized, "unauthorized", 401},
    {ErrorCode::kForbidden, "forbidden", 403},
    {ErrorCode::kNotFound, "not_found", 404},
    {ErrorCode::kMethodNotAllowed, "method_not_allowed", 405},
    {ErrorCode::kRefConflict, "ref_conflict", 409},
    {ErrorCode::kVersionConflict, "version_conflict", 409},
    {ErrorCode::kInvalidTransition, "invalid_transition", 409},
    {ErrorCode::kInsufficientFunds, "insufficient_funds", 409},
    {ErrorCode::kRefundExceedsAmount, "refund_exceeds_amount", 409},
    {ErrorCode::kTooManyVersions, "too_many_versions", 409},
    {ErrorCode::kPeriodClosed, "period_closed", 409},
    {ErrorCode::kTooManyDecimals, "too_many_decimals", 409},
    {ErrorCode::kCursorExpired, "cursor_expired", 410},
    {ErrorCode::kTooLarge, "too_large", 413},
    {ErrorCode::kRateLimited, "rate_limited", 429},
    {ErrorCode::kOverloaded, "overloaded", 503},
    {ErrorCode::kUnavailable, "unavailable", 503},
    {ErrorCode::kDiskFull, "disk_full", 503},
    {ErrorCode::kOutcomeUnknown, "outcome_unknown", 503},
});

const CodeInfo& info_of(ErrorCode code) {
  return *std::ranges::find(kCodes, code, &CodeInfo::code);
}

}  // namespace

std::string_view name_of(ErrorCode code) {
  return info_of(code).name;
}

std::optional<ErrorCode> error_code_named(std::string_view name) {
  for (const CodeInfo& info : kCodes) {
    if (info.name == name) return info.code;
  }
  return std::nullopt;
}

int http_status_of(ErrorCode code) {
  return info_of(code).http_status;
}

Error invalid_parameter(std::string_view param, std::string_view problem) {
  return {ErrorCode::kInvalidParameter, fmt::format("{} {}", param, problem), std::string(param)};
}

Error damaged(std::string_view problem) {
  return {ErrorCode::kUnavailable,
          "the store is damaged: " + std::string(problem) + "; run orderbase verify"};
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShownBytes = 64;
  const std::string_view start = text.substr(0, kShownBytes);
  // The conversion drops bytes that are not UTF-8, such as a character cut in half.
  auto shown = boost::locale::conv::utf_to_utf<char32_t>(start.data(), start.data() + start.size());
  std::ranges::replace_if(shown, is_control, U'?');
  return fmt::format("\"{}{}\"", boost::locale::conv::utf_to_utf<char>(shown),
                     text.size() > kShownBytes ? "..." : "");
}

}  // namespace orderbase
