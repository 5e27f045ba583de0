#pragma once

#include <chrono>
#include <ostream>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "base/decimal.h"
#include "base/result.h"

// Results as values that EXPECT_EQ can compare and print.
namespace orderbase {

using Lines = std::vector<std::string>;

// The value of a result. An error ends the test, naming the line that asked.
template <typename T>
T must(Result<T> result, std::source_location where = std::source_location::current()) {
  if (!result) {
    throw std::runtime_error(std::string(where.file_name()) + ":" + std::to_string(where.line()) +
                             ": " + std::string(name_of(result.error().code)) + ": " +
                             result.error().message);
  }
  return value_of(std::move(result));
}

// "ok", or the error's code as replies spell it.
template <typename T>
std::string code_of(const Result<T>& result) {
  return result ? "ok" : std::string(name_of(result.error().code));
}

// "ok", or the error's code and the parameter that it blames: "invalid_parameter amount".
template <typename T>
std::string fault_of(const Result<T>& result) {
  return result ? "ok" : code_of(result) + " " + result.error().param;
}

template <typename T>
bool mentions(const Result<T>& result, std::string_view words) {
  return !result && result.error().message.find(words) != std::string::npos;
}

// Waits for the condition. Returns false if it is still false after a minute.
template <typename Condition>
bool eventually(const Condition& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

inline Decimal decimal(std::string_view text) {
  return must(Decimal::parse(text));
}

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name
inline void PrintTo(const Decimal& value, std::ostream* out) {
  *out << value.to_string();
}

}  // namespace orderbase
