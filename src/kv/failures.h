#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "base/bytes.h"
#include "base/result.h"
#include "kv/database.h"

namespace orderbase::kv {

// The exception's message. A filesystem_error is reworded, because its own text starts with the
// name of a library function.
inline std::string message_of(const std::exception& failure) {
  const auto* of_file = dynamic_cast<const std::filesystem::filesystem_error*>(&failure);
  if (of_file == nullptr) return failure.what();
  const std::string path = of_file->path1().empty() ? "a folder" : of_file->path1().string();
  return "cannot use " + path + ": " + of_file->code().message();
}

// Code built on kv throws when it cannot read a file or a value, because no caller in between could
// handle that. At its public boundary, this turns the exception into an Error.
inline Error error_from(const std::exception& failure) {
  if (dynamic_cast<const MalformedBytes*>(&failure) != nullptr) return damaged(failure.what());
  const auto* storage = dynamic_cast<const Failure*>(&failure);
  const bool disk_full = storage != nullptr && storage->cause() == Failure::Cause::kDiskFull;
  return {disk_full ? ErrorCode::kDiskFull : ErrorCode::kUnavailable, message_of(failure)};
}

template <typename T, typename Work>
Result<T> guarded(const Work& work) try {
  return work();
} catch (const std::exception& failure) {
  return error_from(failure);
}

}  // namespace orderbase::kv
