#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace orderbase::api {

// Each role has the rights of those before it. kOpen is the role of a caller without a token.
enum class Role : std::uint8_t { kOpen, kRead, kWrite, kAdmin };

inline std::string_view role_name(Role role) {
  constexpr auto kNames = std::to_array<std::string_view>({"open", "read", "write", "admin"});
  return kNames.at(static_cast<std::size_t>(role));
}

// The name of the token with which replicas call each other.
inline constexpr std::string_view kPeerName = "replica";

struct Token {
  std::string name;
  std::string secret;
  Role role = Role::kRead;
};

}  // namespace orderbase::api
