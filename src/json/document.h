#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "json/value.h"

// The json folder reads and writes JSON without passing any number through a float.
namespace orderbase::json {

struct Limits {
  std::size_t max_depth = 64;
  // Measured without white space and with escapes resolved.
  std::size_t max_bytes = std::numeric_limits<std::uint32_t>::max();
};

// Parsed JSON. The error is kTooLarge past the size limit. It is kInvalidJson for bad syntax, for
// nesting past the limit, and for a duplicate key.
class Document {
 public:
  // Takes an element, which is valid during the call. An error that it returns ends the parse.
  using ElementSink = std::function<Result<>(Result<Value>)>;

  static Result<Document> parse(std::string_view text, Limits limits = {});

  // Parses an object whose member `key` is a long array. Its elements go to `sink` one at a time
  // and are not kept, so the document has an empty array there. `limits` apply to each element by
  // itself: one that breaks them reaches `sink` as an error, and the parse goes on.
  static Result<Document> parse_streaming(std::string_view text, std::string_view key,
                                          Limits limits, const ElementSink& sink);

  // Valid while the document lives, also after it has been moved.
  Value root() const { return {nodes_.data(), strings_.data()}; }

 private:
  std::vector<Node> nodes_;
  std::vector<char> strings_;
};

}  // namespace orderbase::json
