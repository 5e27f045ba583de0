#include "store/feed.h"

#include "base/bytes.h"
#include "base/text.h"

namespace orderbase {
namespace {

constexpr int kChecksumBytes = 2;
constexpr std::size_t kMinPayloadBytes = 8;

}  // namespace

std::string encode_feed_cursor(CursorKind kind, std::string_view payload) {
  std::string bytes;
  ByteWriter out(bytes);
  out.byte(static_cast<std::uint8_t>(kind));
  out.raw(payload);
  out.fixed(hash_of(bytes), kChecksumBytes);
  return to_hex(bytes);
}

Result<std::string> decode_feed_cursor(CursorKind kind, std::string_view cursor) {
  const std::string bytes = from_hex(cursor).value_or("");
  if (bytes.size() < 1 + kMinPayloadBytes + kChecksumBytes) return malformed_feed_cursor();
  const auto found = static_cast<CursorKind>(bytes.front());
  std::string payload = bytes.substr(1, bytes.size() - 1 - kChecksumBytes);
  if (found < CursorKind::kEmbedded || encode_feed_cursor(found, payload) != to_hex(bytes))
    return malformed_feed_cursor();
  if (found != kind) return cursor_expired();
  return payload;
}

Error malformed_feed_cursor() {
  return invalid_parameter("cursor", "must be now, or a next_cursor of the change feed");
}

Error cursor_expired() {
  return {ErrorCode::kCursorExpired,
          "the cursor is from another store, from before a restore, or older than the feed's "
          "retention; start again without one",
          "cursor"};
}

}  // namespace orderbase
