#pragma once

#include <functional>
#include <stop_token>

#include "api/handlers/handlers.h"
#include "backoffice/backoffice.h"

// Helpers that the back office's routes share: search, reports and export.
namespace orderbase::api {

// A job either posts the reply or returns the error to send.
using BackOfficeJob = std::function<Result<>(backoffice::BackOffice&)>;

// Runs `job` in the report pool, whose threads use only idle processor time.
Result<> use_backoffice(ServerContext& context, const http::Exchange& exchange, BackOfficeJob job);

// Refuses a status that the lifecycle lacks as a typing mistake, unless some order still has it
// from an older lifecycle.
Result<> check_searched_statuses(const ServerContext& context, const backoffice::Filter& filter,
                                 const std::stop_token& stop);

// Writes the members "caught_up" and "lag_seconds".
void write_freshness(json::Writer& out, const backoffice::Freshness& freshness);

}  // namespace orderbase::api
