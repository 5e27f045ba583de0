#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

// What the cursors of every store's feed have around their positions: a kind and a checksum.
namespace orderbase {

// Distinct from the versions of page cursors, so that one is not taken for the other.
enum class CursorKind : std::uint8_t { kEmbedded = 0xf1, kShardedFeed, kShardedScan };

std::string seal_feed_cursor(CursorKind kind, std::string_view payload);
// One of another kind has expired: its reader has been turned to another store.
Result<std::string> unseal_feed_cursor(CursorKind kind, std::string_view cursor);

Error malformed_feed_cursor();
Error cursor_expired();

}  // namespace orderbase
