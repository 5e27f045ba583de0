#include "store/meta.h"

#include <fmt/core.h>

#include "base/text.h"

namespace orderbase {

Result<> validate(const MetaChange& change) {
  TRY(check_name(change.key, "key"));
  if (!change.value) return {};
  if (change.value->size() > kMaxMetaValueBytes) {
    return Error{ErrorCode::kTooLarge,
                 fmt::format("a record is limited to {} MiB", kMaxMetaValueBytes >> 20), "value"};
  }
  if (!is_utf8(*change.value)) return invalid_parameter("value", "must be UTF-8 text");
  return {};
}

Error has_changed(const MetaChange& change) {
  return {ErrorCode::kVersionConflict, excerpt(change.key) + " has changed"};
}

}  // namespace orderbase
