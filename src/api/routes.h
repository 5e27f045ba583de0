#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "api/handlers.h"
#include "api/token.h"

namespace orderbase::api {

struct Route {
  std::string_view method;
  std::vector<std::string_view> path;  // {id} stands for a 64-bit number, other braces for anything
  Role role;                           // the least that may call it
  std::variant<Handler, DeskHandler> handler;
  std::vector<Accepted> parameters;

  std::string pattern() const;  // "/v1/orders/{id}"
};

// Every route. A request takes the first that matches.
const std::vector<Route>& routes();

}  // namespace orderbase::api
