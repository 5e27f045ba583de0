#pragma once

#include <string>

#include "api/context/call.h"
#include "http/client.h"
#include "http/message.h"

// What a standalone back office and a follower share when they pass a request to another server.
namespace orderbase::api {

// The header lines to send. They have the caller's token and never this server's, so the caller
// gains no rights.
std::string forwarded_fields(const Call& call);

http::Response forwarded_response(http::Reply reply);

}  // namespace orderbase::api
