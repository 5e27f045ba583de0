#include "json/document.h"

#include <algorithm>
#include <optional>
#include <string>

#include <boost/container/small_vector.hpp>
#include <boost/json/basic_parser_impl.hpp>
#include <fmt/core.h>

namespace orderbase::json {
namespace {

// The parser recurses, so it has a limit of its own, above any that a caller sets.
constexpr std::size_t kParserDepth = 512;

Error invalid_json(std::string message) {
  return {ErrorCode::kInvalidJson, std::move(message)};
}

// An array or an object that has not ended yet.
struct OpenValue {
  // Sets one bit for a cheap hash of the key. Keys need comparing only if two share a bit.
  void note_key(std::string_view key) {
    const std::size_t hash = key.empty() ? 0 : key.size() + key.front() * 2 + key.back();
    const std::uint64_t bit = std::uint64_t{1} << hash % 64;
    may_repeat_key |= (key_bits & bit) != 0;
    key_bits |= bit;
  }

  std::uint32_t node = 0;
  bool may_repeat_key = false;
  std::uint64_t key_bits = 0;
};

std::optional<std::string_view> repeated_key(Value object) {
  boost::container::small_vector<std::string_view, 16> keys;
  for (const Value member : object) keys.push_back(member.key());
  std::sort(keys.begin(), keys.end());
  const auto repeat = std::adjacent_find(keys.begin(), keys.end());
  return repeat == keys.end() ? std::nullopt : std::optional(*repeat);
}

// The nodes of one value in a flat array, built from the parser's events. Past a limit it only
// tracks the nesting, so that the caller can tell where the value ends.
class Tape {
 public:
  explicit Tape(Limits limits) : limits_(limits) {}

  // Allocates enough for a typical order.
  void prepare() {
    strings.resize(512);
    nodes.reserve(48);
  }

  std::vector<Node> nodes;
  std::vector<char> strings;
  std::optional<Error> error;

  std::size_t depth() const { return depth_; }
  std::string_view pending_key() const { return {strings.data() + key_offset_, key_size_}; }
  Value root() const { return {nodes.data(), strings.data()}; }

  void clear() {
    nodes.clear();
    open_.clear();
    error.reset();
    key_offset_ = key_size_ = used_ = bytes_ = 0;
  }

  void add_text(std::string_view text) {
    if (!count_bytes(text.size())) return;
    if (text.size() > strings.size() - used_) strings.resize(2 * (used_ + text.size()));
    used_ += text.copy(strings.data() + used_, text.size());
  }

  void end_key() {
    if (!count_bytes(3)) return;
    key_size_ = used_ - key_offset_;
    open_.back().note_key(pending_key());
  }

  void end_scalar(Type type) {
    if (count_bytes(type == Type::kString ? 2 : 0)) add_node(type);
  }

  void open(Type type) {
    if (++depth_ > limits_.max_depth && !error) {
      error = invalid_json(fmt::format("the JSON nests deeper than {} levels", limits_.max_depth));
    }
    if (!count_bytes(2)) return;
    add_node(type);
    open_.push_back({static_cast<std::uint32_t>(nodes.size() - 1)});
  }

  void close() {
    --depth_;
    if (error) return;
    const OpenValue closed = open_.back();
    open_.pop_back();
    Node& node = nodes[closed.node];
    node.span = nodes.size() - closed.node;
    if (!closed.may_repeat_key) return;
    if (const auto key = repeated_key({&node, strings.data()})) {
      error = invalid_json(fmt::format("an object has the key {} twice", excerpt(*key)));
    }
  }

 private:
  bool count_bytes(std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > limits_.max_bytes) [[unlikely]]
      refuse_size();
    return !error;
  }

  void refuse_size() {
    if (error) return;
    error = Error{ErrorCode::kTooLarge,
                  fmt::format("the JSON is larger than the limit of {} bytes", limits_.max_bytes)};
  }

  void add_node(Type type) {
    const bool follows_comma = !open_.empty() && open_.back().node != nodes.size() - 1;
    count_bytes(follows_comma ? 1 : 0);
    nodes.push_back({type, 1, key_offset_, key_size_, used_ - key_offset_ - key_size_});
    key_offset_ = used_;
    key_size_ = 0;
  }

  Limits limits_;
  boost::container::small_vector<OpenValue, 8> open_;
  std::size_t depth_ = 0;
  std::size_t bytes_ = 0;
  std::uint32_t used_ = 0;  // bytes used in `strings`
  std::uint32_t key_offset_ = 0;
  std::uint32_t key_size_ = 0;
};

// Boost.JSON's handler: sends each event to the document's tape or, inside the streamed array,
// to the tape of the current element.
class Handler {
  using Text = boost::json::string_view;
  using Code = boost::json::error_code;

 public:
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::size_t max_string_size = -1;

  Handler(Limits limits, std::string_view streamed_key, const Document::ElementSink* sink)
      : document(limits), element_(limits), streamed_key_(streamed_key), sink_(sink) {}

  Tape document;

  static bool on_document_begin(Code& /*code*/) { return true; }
  static bool on_document_end(Code& /*code*/) { return true; }
  static bool on_comment_part(Text /*text*/, Code& /*code*/) { return true; }
  static bool on_comment(Text /*text*/, Code& /*code*/) { return true; }

  bool on_object_begin(Code& code) {
    tape().open(Type::kObject);
    return should_continue(code);
  }

  bool on_array_begin(Code& code) {
    const bool starts_stream = sink_ != nullptr && !streaming_ && document.depth() == 1 &&
                               document.pending_key() == streamed_key_;
    tape().open(Type::kArray);
    streaming_ |= starts_stream;
    return should_continue(code);
  }

  bool on_object_end(std::size_t /*size*/, Code& code) {
    tape().close();
    return end_value(code);
  }

  bool on_array_end(std::size_t /*size*/, Code& code) {
    if (element_.depth() == 0) streaming_ = false;
    tape().close();
    return end_value(code);
  }

  bool on_key_part(Text text, std::size_t /*size*/, Code& code) { return part(text, code); }
  bool on_string_part(Text text, std::size_t /*size*/, Code& code) { return part(text, code); }
  bool on_number_part(Text text, Code& code) { return part(text, code); }

  bool on_key(Text text, std::size_t /*size*/, Code& code) {
    tape().add_text(text);
    tape().end_key();
    return should_continue(code);
  }

  bool on_string(Text text, std::size_t /*size*/, Code& code) {
    return scalar(Type::kString, text, code);
  }
  bool on_int64(std::int64_t /*value*/, Text text, Code& code) {
    return scalar(Type::kNumber, text, code);
  }
  bool on_uint64(std::uint64_t /*value*/, Text text, Code& code) {
    return scalar(Type::kNumber, text, code);
  }
  bool on_double(double /*value*/, Text text, Code& code) {
    return scalar(Type::kNumber, text, code);
  }
  bool on_bool(bool value, Code& code) {
    return scalar(Type::kBool, value ? "true" : "false", code);
  }
  bool on_null(Code& code) { return scalar(Type::kNull, "null", code); }

 private:
  Tape& tape() { return streaming_ ? element_ : document; }

  bool part(Text text, Code& code) {
    tape().add_text(text);
    return should_continue(code);
  }

  bool scalar(Type type, Text text, Code& code) {
    tape().add_text(text);
    tape().end_scalar(type);
    return end_value(code);
  }

  bool end_value(Code& code) {
    if (streaming_ && element_.depth() == 0) deliver_element();
    return should_continue(code);
  }

  void deliver_element() {
    Result<> taken = (*sink_)(element_.error ? Result<Value>(*element_.error) : element_.root());
    if (!taken) document.error = std::move(taken.error());
    element_.clear();
  }

  bool should_continue(Code& code) const {
    if (!document.error) return true;
    code = boost::json::error::exception;
    return false;
  }

  Tape element_;
  std::string_view streamed_key_;
  const Document::ElementSink* sink_;
  bool streaming_ = false;
};

}  // namespace

Result<Document> Document::parse(std::string_view text, Limits limits) {
  return parse_streaming(text, {}, limits, nullptr);
}

Result<Document> Document::parse_streaming(std::string_view text, std::string_view key,
                                           Limits limits, const ElementSink& sink) {
  boost::json::parse_options options;
  options.max_depth = kParserDepth;
  boost::json::basic_parser<Handler> parser(options, limits, key, sink ? &sink : nullptr);
  Tape& tape = parser.handler().document;
  tape.prepare();

  boost::json::error_code code;
  const std::size_t read = parser.write_some(false, text.data(), text.size(), code);
  if (tape.error) return *tape.error;
  if (text.empty()) return invalid_json("expected JSON, but there is no text");
  if (code) return invalid_json(fmt::format("invalid JSON at byte {}: {}", read, code.message()));
  if (read < text.size()) {
    return invalid_json(fmt::format("invalid JSON at byte {}: text follows the value", read));
  }
  Document document;
  document.nodes_ = std::move(tape.nodes);
  document.strings_ = std::move(tape.strings);
  return document;
}

}  // namespace orderbase::json
