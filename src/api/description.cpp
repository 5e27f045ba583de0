// What the server says of its own interface.

#include "api/handlers.h"
#include "api/routes.h"

namespace orderbase::api {

Result<> describe_caller(const DeskCall& call) {
  const std::string& name = call.exchange.visit().caller;
  return call.reply(json_reply([&](json::Writer& out) {
    out.begin_object().key("name");
    name.empty() ? out.null() : out.string(name);
    out.key("role").string(role_name(call.role())).end_object();
  }));
}

Result<> list_routes(const DeskCall& call) {
  return call.reply(json_reply([](json::Writer& out) {
    write_data(out.begin_object(), routes(), [](json::Writer& list, const Route& route) {
      list.begin_object().key("method").string(route.method).key("path").string(route.pattern());
      list.key("role").string(role_name(route.role)).key("parameters").begin_array();
      for (const Accepted& parameter : route.parameters) list.string(parameter.name);
      list.end_array().end_object();
    });
    out.end_object();
  }));
}

}  // namespace orderbase::api
