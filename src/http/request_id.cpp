#include "http/request_id.h"

#include <algorithm>
#include <cctype>
#include <cstdint>

#include "base/random.h"

namespace orderbase::http {
namespace {

constexpr std::size_t kMaxIdBytes = 128;
constexpr std::size_t kMadeIdBytes = 16;

bool belongs_in_id(char c) {
  return (c > 0 && std::isalnum(c) != 0) ||
         std::string_view("-_.:/+=").find(c) != std::string_view::npos;
}

}  // namespace

void choose_request_id(const Request& request, std::string& id) {
  id = request.header("X-Request-Id").value_or("").substr(0, kMaxIdBytes + 1);
  if (!id.empty() && id.size() <= kMaxIdBytes && std::ranges::all_of(id, belongs_in_id)) return;
  // Each thread counts from a random start.
  thread_local std::uint64_t next = random_number();
  std::uint64_t number = next++;
  id.resize(kMadeIdBytes);
  for (auto digit = id.rbegin(); digit != id.rend(); ++digit, number /= 16)
    *digit = std::string_view("0123456789abcdef")[number % 16];
}

}  // namespace orderbase::http
