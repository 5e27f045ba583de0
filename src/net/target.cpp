#include "net/target.h"

#include <algorithm>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

// Boost.URL's own parsers refuse what people type into curl, so it only decodes the pieces.
namespace orderbase::net {
namespace {

constexpr std::size_t kUsualSegments = 4;

// Removes the text up to the first `separator`, and the separator, and returns that text.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

Result<std::string> decode(std::string_view text, bool plus_is_space, std::string_view param = {}) {
  const auto checked = boost::urls::make_pct_string_view(text);
  if (!checked) {
    return Error{ErrorCode::kInvalidParameter,
                 excerpt(text) + " has a broken percent escape; a percent sign itself is %25",
                 std::string(param)};
  }
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return checked->decode(options);
}

std::string encode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

Result<Parameter> parse_parameter(std::string_view text) {
  Parameter parameter;
  parameter.name = TRY(decode(take_until(text, '='), true));
  parameter.value = TRY(decode(text, true, parameter.name));
  return parameter;
}

}  // namespace

Result<Target> Target::parse(std::string_view text) {
  // The absolute form, which clients send to a proxy.
  if (text.starts_with("http://") || text.starts_with("https://"))
    text.remove_prefix(std::min(text.find('/', text.find("//") + 2), text.size()));
  if (!text.starts_with('/')) {
    return Error{ErrorCode::kInvalidParameter, "the path " + excerpt(text) + " must start with /"};
  }
  Target target;
  target.segments.reserve(kUsualSegments);
  std::string_view path = take_until(text, '?').substr(1);
  while (!path.empty()) target.segments.push_back(TRY(decode(take_until(path, '/'), false)));
  while (!text.empty()) {
    const std::string_view parameter = take_until(text, '&');
    if (!parameter.empty()) target.parameters.push_back(TRY(parse_parameter(parameter)));
  }
  return target;
}

std::string Target::to_string() const {
  std::string text = segments.empty() ? "/" : "";
  for (const std::string& segment : segments) text += '/' + encode(segment);
  char separator = '?';
  for (const auto& [name, value] : parameters) {
    text += separator + encode(name) + '=' + encode(value);
    separator = '&';
  }
  return text;
}

}  // namespace orderbase::net
