// Builds the OpenAPI document. Its paths come from the route table, and the rest from
// openapi_base.json, which is OpenAPI with two additions that are not served:
//
// "x-order-fields" describes each field of the order once. A field has a "schema", a
// "request_schema" if requests take another form, and a description under the name of each schema
// that needs one. A schema marked "x-order-fields": "reply" gets all the fields, and requires
// those that are not "optional", unless it has its own "required". One marked "request" gets the
// fields that name it.
//
// "x-overrides" has the parameters and replies that are particular to one operation, under the key
// "OPERATION.PARAMETER" or "OPERATION.STATUS". A path's parameter is "OPERATION.{NAME}", with the
// path's first operation.

#include <array>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "api/handlers/embedded_files.h"
#include "api/handlers/handlers.h"
#include "json/document.h"

namespace orderbase::api {
namespace {

// The names of the shared error responses in openapi_base.json.
constexpr auto kErrorResponses = std::to_array<std::pair<int, std::string_view>>({
    {400, "Invalid"},
    {401, "Unauthorized"},
    {403, "Forbidden"},
    {404, "NotFound"},
    {409, "Conflict"},
    {410, "CursorExpired"},
    {413, "TooLarge"},
    {429, "RateLimited"},
    {503, "Unavailable"},
});

class OpenApiWriter {
 public:
  OpenApiWriter(std::string& text, json::Value base) : out_(text), base_(base) {}

  void write(const std::vector<Route>& table) {
    out_.begin_object();
    copy_members(base_, "components");
    out_.key("paths").begin_object();
    std::set<std::string_view> written;
    for (const Route& route : table) {
      if (!route.operation.id.empty() && written.insert(route.pattern).second)
        write_path(route, table);
    }
    out_.end_object().key("components").begin_object();
    copy_members(components(), "schemas");
    out_.key("schemas").begin_object();
    const json::Value schemas = components().find("schemas").value();
    for (const json::Value schema : schemas) write_schema(schema);
    out_.end_object().end_object().end_object();
  }

 private:
  json::Value components() const { return base_.find("components").value(); }

  void copy_members(json::Value object, std::string_view except = {}) {
    for (const json::Value member : object) {
      if (member.key() != except && !member.key().starts_with("x-"))
        out_.escaped_key(member.key()).value(member);
    }
  }

  void write_reference(std::string_view section, std::string_view name) {
    out_.begin_object().key("$ref").string(fmt::format("#/components/{}/{}", section, name));
    out_.end_object();
  }

  void write_content(std::string_view schema) {
    out_.key("content").begin_object().key("application/json").begin_object().key("schema");
    write_reference("schemas", schema);
    out_.end_object().end_object();
  }

  // Returns false if the operation has no override for that parameter or status.
  bool write_override(const OperationSpec& operation, std::string_view name) {
    const std::optional<json::Value> found =
        base_.find("x-overrides").value().find(fmt::format("{}.{}", operation.id, name));
    if (found) out_.value(*found);
    return found.has_value();
  }

  // Writes all the operations that have the same path as `first`.
  void write_path(const Route& first, const std::vector<Route>& table) {
    out_.escaped_key(first.pattern).begin_object();
    if (first.pattern.find('{') != std::string_view::npos) write_path_parameters(first);
    for (const Route& route : table) {
      if (route.pattern == first.pattern && !route.operation.id.empty()) write_operation(route);
    }
    out_.end_object();
  }

  void write_path_parameters(const Route& route) {
    const json::Value parameters = components().find("parameters").value();
    out_.key("parameters").begin_array();
    for (const std::string_view segment : route.path) {
      if (segment.starts_with('{') && write_override(route.operation, segment)) continue;
      for (const json::Value parameter : parameters) {
        if (parameter.find("in").value().text() == "path" &&
            segment == fmt::format("{{{}}}", parameter.find("name").value().text()))
          write_reference("parameters", parameter.key());
      }
    }
    out_.end_array();
  }

  void write_operation(const Route& route) {
    const OperationSpec& operation = route.operation;
    out_.escaped_key(lower_case(route.method)).begin_object();
    out_.key("operationId").string(operation.id);
    out_.key("tags").begin_array().string(operation.tag).end_array();
    out_.key("summary").string(operation.summary);
    if (!operation.description.empty()) out_.key("description").string(operation.description);
    if (route.role == Role::kOpen) {
      out_.key("security").begin_array().end_array();
    } else {
      out_.key("x-role").string(role_name(route.role));
    }
    if (!route.parameters.empty()) {
      out_.key("parameters").begin_array();
      for (const ParameterSpec& parameter : route.parameters) {
        if (!write_override(operation, parameter.name))
          write_reference("parameters", parameter.name);
      }
      out_.end_array();
    }
    if (!operation.body.empty()) {
      out_.key("requestBody").begin_object().key("required").boolean(!operation.is_body_optional);
      write_content(operation.body);
      out_.end_object();
    }
    write_responses(route);
    out_.end_object();
  }

  void write_responses(const Route& route) {
    const OperationSpec& operation = route.operation;
    out_.key("responses").begin_object();
    for (const ReplySpec& reply : operation.replies) {
      const std::string status = std::to_string(reply.status);
      out_.escaped_key(status);
      if (write_override(operation, status)) continue;
      out_.begin_object().key("description").string(reply.description);
      if (!reply.schema.empty()) write_content(reply.schema);
      out_.end_object();
    }
    std::set<int> errors{400, 403, 503};
    errors.insert(operation.errors.begin(), operation.errors.end());
    if (route.role != Role::kOpen) errors.insert({401, 429});
    if (!operation.body.empty()) errors.insert(413);
    for (const auto& [status, name] : kErrorResponses) {
      if (!errors.contains(status)) continue;
      out_.escaped_key(std::to_string(status));
      write_reference("responses", name);
    }
    out_.end_object();
  }

  void write_schema(json::Value schema) {
    out_.escaped_key(schema.key());
    const std::optional<json::Value> mark = schema.find("x-order-fields");
    if (!mark) {
      out_.value(schema);
      return;
    }
    const bool is_request = mark->text() == "request";
    const json::Value fields = base_.find("x-order-fields").value();
    out_.begin_object();
    copy_members(schema, "properties");
    if (!is_request && !schema.find("required")) {
      out_.key("required").begin_array();
      for (const json::Value field : fields) {
        if (!field.find("optional")) out_.string(field.key());
      }
      out_.end_array();
    }
    out_.key("properties").begin_object();
    for (const json::Value field : fields) write_order_field(field, schema.key(), is_request);
    if (const std::optional<json::Value> own = schema.find("properties")) copy_members(*own);
    out_.end_object().end_object();
  }

  void write_order_field(json::Value field, std::string_view schema, bool is_request) {
    const std::optional<json::Value> description = field.find(schema);
    if (is_request && !description) return;
    const json::Value in_reply = field.find("schema").value();
    out_.escaped_key(field.key()).begin_object();
    copy_members(is_request ? field.find("request_schema").value_or(in_reply) : in_reply);
    if (description && !description->text().empty()) out_.key("description").value(*description);
    out_.end_object();
  }

  json::Writer out_;
  json::Value base_;
};

std::string openapi_document(const std::vector<Route>& table) {
  const json::Document base = json::Document::parse(openapi_base().content).value();
  std::string text;
  OpenApiWriter(text, base.root()).write(table);
  return text;
}

}  // namespace

Result<> get_openapi(const Call& call) {
  // Every server of a process has the same route table.
  static const std::string text = openapi_document(call.context.routes);
  static const std::string hash = std::to_string(hash_of(text));
  return send_static_file(call, {"openapi.json", hash, text});
}

}  // namespace orderbase::api
