#pragma once

#include <functional>
#include <stop_token>

#include "api/handlers.h"
#include "backoffice/backoffice.h"

// What the routes of the back office share.
namespace orderbase::api {

// Posts the answer, or returns the error to refuse the request with.
using OfficeJob = std::function<Result<>(backoffice::BackOffice&)>;

// Runs `job` on a thread that takes only idle processor time.
Result<> ask_office(Desk& desk, const http::Exchange& exchange, OfficeJob job);

// A status that is not defined is a typing mistake, unless orders kept it from an older lifecycle.
Result<> check_searched_statuses(const Desk& desk, const backoffice::Filter& filter,
                                 const std::stop_token& stop);

std::string lag_seconds(const backoffice::Freshness& freshness);
// The members "caught_up" and "lag_seconds".
void write_freshness(json::Writer& out, const backoffice::Freshness& freshness);

}  // namespace orderbase::api
