#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace orderbase {

// The error codes of the API. Only after kOutcomeUnknown may anything have changed.
enum class ErrorCode : std::uint8_t {
  kInvalidJson,
  kInvalidParameter,
  kUnsupported,
  kUnauthorized,
  kForbidden,
  kNotFound,
  kMethodNotAllowed,
  kRefConflict,
  kVersionConflict,
  kInvalidTransition,
  kInsufficientFunds,
  kRefundExceedsAmount,
  kTooManyVersions,
  kPeriodClosed,
  kTooManyDecimals,
  kCursorExpired,
  kTooLarge,
  kRateLimited,
  kOverloaded,
  kUnavailable,
  kDiskFull,
  kOutcomeUnknown,
};

// What a caller needs to act on a refusal without another request.
struct ErrorDetails {
  // The stored order's, for kVersionConflict and kInvalidTransition.
  std::optional<std::string> status;
  std::optional<std::uint64_t> version;
  // The account, for kInsufficientFunds.
  std::optional<std::string> party;
  std::optional<std::string> symbol;
  std::optional<std::string> available;
  // The entry that an atomic batch failed at.
  std::optional<std::uint64_t> index;
};

struct Error {
  ErrorCode code;
  std::string message;                          // a sentence for people, complete without `param`
  std::string param;                            // the field or parameter at fault, if one is
  std::optional<std::uint64_t> order_id;        // the stored order that a kRefConflict is about
  std::shared_ptr<const ErrorDetails> details;  // behind a pointer, to keep every Result small
};

// Returns the name that replies use, such as "invalid_json".
std::string_view name_of(ErrorCode code);
std::optional<ErrorCode> error_code_named(std::string_view name);
int http_status_of(ErrorCode code);

// Returns kInvalidParameter, with the message "<param> <problem>".
Error invalid_parameter(std::string_view param, std::string_view problem);

// Returns the error for stored data that does not match its format.
Error damaged(std::string_view problem);

// Returns the start of a text in quotes, safe to put in a message whatever bytes it holds.
std::string excerpt(std::string_view text);

}  // namespace orderbase
