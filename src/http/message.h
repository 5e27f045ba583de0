#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace orderbase::http {

struct Request {
  std::string method;
  std::string target;  // as it was sent; see Target
  std::string fields;  // a line "name:value\n" for each header, so that all take one allocation
  std::string body;

  // The first header of that name, in any case.
  std::optional<std::string_view> header(std::string_view name) const;
};

struct Header {
  std::string_view name;  // a literal
  std::string value;      // without line breaks
};

struct Response {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";  // a literal
  std::vector<Header> headers;
};

}  // namespace orderbase::http
