#include "client/client.h"

#include <thread>
#include <utility>

#include <fmt/core.h>

#include "client/messages.h"
#include "json/document.h"
#include "json/fields.h"
#include "orders/policy_json.h"
#include "store/maintenance.h"
#include "store/meta.h"
#include "store/store.h"

namespace orderbase::client {
namespace {

Result<std::string> body_of(Result<http::Reply> reply) {
  if (reply) {
    Result<std::string> body = body_or_error(*std::move(reply));
    if (!body && body.error().code == ErrorCode::kUnauthorized)
      body.error().message += "; give one in ORDERBASE_TOKEN, or with --token-file";
    if (!body && body.error().code == ErrorCode::kRateLimited)
      body.error().message += "; check the token in ORDERBASE_TOKEN or --token-file";
    return body;
  }
  if (reply.error().code == ErrorCode::kUnavailable &&
      !reply.error().message.starts_with("cannot speak TLS")) {
    reply.error().message += "; start a server with `orderbase serve`, or name one with --server";
  }
  return std::move(reply.error());
}

// A request that changes no order can be repeated, so a lost reply is only kUnavailable.
Result<std::string> as_read_only(Result<std::string> body) {
  if (!body && body.error().code == ErrorCode::kOutcomeUnknown) {
    body.error().code = ErrorCode::kUnavailable;
  }
  return body;
}

Resend resend_for(std::string_view method) {
  return method == "GET" ? Resend::kAlways : Resend::kIfNotDone;
}

}  // namespace

Result<std::unique_ptr<Client>> Client::connect(std::string_view url, Credentials credentials) {
  return connect(std::vector{std::string(url)}, std::move(credentials));
}

Result<std::unique_ptr<Client>> Client::connect(std::span<const std::string> urls,
                                                Credentials credentials) {
  if (urls.empty()) return invalid_parameter("server", "must name at least one URL");
  std::vector<net::Address> servers;
  for (const std::string& url : urls)
    servers.push_back(TRY(net::Address::parse_url(url, "server")));
  auto client = std::make_unique<Client>(std::move(servers), std::move(credentials));
  TRY(client->get({"healthz"}));
  return client;
}

void Client::set_credentials(Credentials credentials) {
  const std::scoped_lock lock(mutex_);
  credentials_ = std::move(credentials);
  servers_.set_tls(credentials_.tls);
}

void Client::write(Batch batch, Done done) {
  done(send_batch(batch));
}

Result<ChangePage> Client::scan(std::string_view cursor, std::size_t limit) {
  return read_change_page(TRY(get({"internal", "orders"}, {{"cursor", std::string(cursor)},
                                                           {"limit", std::to_string(limit)}})));
}

Result<ChangePage> Client::await_changes(std::string_view cursor, std::size_t limit,
                                         std::chrono::seconds wait, const std::stop_token& stop) {
  constexpr std::chrono::seconds kTimeout(3);
  const net::Target target{{"internal", "changes"},
                           {{"cursor", std::string(cursor)},
                            {"limit", std::to_string(limit)},
                            {"wait", std::to_string(wait.count())}}};
  const std::string text = target.to_string();
  const Request request{.method = "GET",
                        .target = text,
                        .headers = auth_headers(),
                        .stop = stop,
                        .timeouts = {.connect = kTimeout, .silence = wait + kTimeout},
                        .keeps_connection = false};
  return read_change_page(
      TRY(as_read_only(body_of(servers_.send(request, Resend::kAlways).reply))));
}

Result<std::shared_ptr<const Policy>> Client::policy() {
  const std::string text = TRY(get({"internal", "policy"}));
  return std::make_shared<const Policy>(TRY(decode_policy(text)));
}

Result<std::vector<OtherBuyer>> Client::find_other_buyers(std::span<const RefKey> keys) {
  const net::Target target{.segments = {"internal", "refs"}};
  const std::string reply = TRY(
      as_read_only(body_of(send("POST", target, encode_ref_keys(keys), Resend::kAlways).reply)));
  return parse_other_buyers(reply, keys.size());
}

Result<> Client::settle(const std::stop_token& stop) {
  TRY(call_without_timeout({.segments = {"internal", "settle"}}, stop, Resend::kAlways));
  return {};
}

Result<VerifyReport> Client::verify(std::stop_token stop, const VerifyOptions& options) {
  const net::Target target{{"internal", "verify"},
                           {{"incremental", options.kind == VerifyKind::kFull ? "false" : "true"},
                            {"repair", options.repairs ? "true" : "false"},
                            {"rate", std::to_string(options.rate)}}};
  const std::string report = TRY(call_without_timeout(target, stop));
  return parse_verify_report(report);
}

Result<RebuildReport> Client::rebuild(std::optional<std::string> party, std::stop_token stop) {
  net::Target target{.segments = {"internal", "rebuild"}};
  if (party) target.parameters.push_back({"party", *std::move(party)});
  const std::string report = TRY(call_without_timeout(target, stop));
  return parse_rebuild_report(report);
}

Result<MetaPage> Client::read_meta(const MetaQuery& query) {
  const std::vector<Parameter> parameters{
      {"prefix", query.prefix}, {"after", query.after}, {"limit", std::to_string(query.limit)}};
  const std::string page = TRY(get({"internal", "meta"}, parameters));
  return parse_meta_page(page);
}

Result<> Client::change_meta(std::span<const MetaChange> changes) {
  std::string body;
  json::Writer out(body);
  write_meta_changes(out, changes);
  TRY(call("POST", {.segments = {"internal", "meta"}}, body));
  return {};
}

Result<std::vector<DatabaseState>> Client::list_databases() {
  const json::Document document = TRY(json::Document::parse(TRY(get({"internal", "shards"}))));
  return read_databases(TRY(json::member(document.root(), "data")));
}

Result<std::string> Client::add_database(std::string_view url) {
  const std::string body = TRY(call("POST", {.segments = {"internal", "shards", "add"}}, url));
  return json::text_member(TRY(json::Document::parse(body)).root(), "address");
}

Result<> Client::move_shard(std::size_t shard, std::string_view address, std::stop_token stop) {
  TRY(call_without_timeout({{"internal", "shards", "move"},
                            {{"shard", std::to_string(shard)}, {"to", std::string(address)}}},
                           stop));
  return {};
}

Result<StoreImage> Client::begin_backup() {
  // An image that nobody reads expires, so it is safe to ask another server for one.
  ServerList::Sent sent =
      send_without_timeout({.segments = {"internal", "backups"}}, {}, Resend::kAlways);
  const std::string body = TRY(as_read_only(body_of(std::move(sent.reply))));
  StoreImage image = TRY(read_image(TRY(json::Document::parse(body)).root()));
  const std::scoped_lock lock(mutex_);
  image_servers_[image.id] = sent.server;
  return image;
}

Result<std::string> Client::read_backup(std::string_view image, std::string_view file,
                                        std::uint64_t offset) {
  // A backup takes long, and should not fail because the server was briefly overloaded.
  constexpr int kAttempts = 60;
  const net::Target target{{"internal", "backups", std::string(image), std::string(file)},
                           {{"offset", std::to_string(offset)}}};
  for (int attempt = 1;; ++attempt) {
    Result<std::string> piece = as_read_only(call_for_image("GET", target, image));
    if (piece || piece.error().code != ErrorCode::kOverloaded || attempt == kAttempts) return piece;
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
  }
}

Result<> Client::end_backup(std::string_view image) {
  TRY(call_for_image("DELETE", {.segments = {"internal", "backups", std::string(image)}}, image));
  const std::scoped_lock lock(mutex_);
  image_servers_.erase(std::string(image));
  return {};
}

Result<> Client::trim_log(const LogPlace& backed_up) {
  std::string body;
  json::Writer out(body);
  write_log_place(out, backed_up);
  const net::Target target{.segments = {"internal", "backups", "trim"}};
  TRY(body_of(send("POST", target, body, Resend::kAlways).reply));
  return {};
}

Result<std::size_t> Client::shard_count() {
  const json::Document document = TRY(json::Document::parse(TRY(get({"internal", "statuses"}))));
  return json::count_member(document.root(), "shards");
}

Result<std::string> Client::system_text(std::string_view key) {
  const json::Document document = TRY(json::Document::parse(TRY(get({"internal", "system"}))));
  return json::text_member(document.root(), key);
}

Result<Lifecycle> Client::lifecycle() {
  return read_statuses_reply(TRY(get({"internal", "statuses"})));
}

Result<std::string> Client::get(std::vector<std::string> path_segments,
                                std::vector<Parameter> query_parameters) {
  return as_read_only(call("GET", {std::move(path_segments), std::move(query_parameters)}));
}

Result<> Client::download(const net::Target& target, const http::BodySink& sink,
                          const std::stop_token& stop) const {
  bool has_begun = false;
  const auto take = [&](std::string_view piece) {
    has_begun = true;
    return sink(piece);
  };
  Result<http::Reply> reply = forward("GET", target.to_string(), {}, auth_headers(), stop, take);
  if (!reply && has_begun)
    return Error{ErrorCode::kUnavailable, "the download is incomplete: " + reply.error().message};
  TRY(as_read_only(body_of(std::move(reply))));
  return {};
}

// The request may take hours, as a verify does, so its connection has no timeout.
Result<http::Reply> Client::forward(std::string_view method, std::string_view target,
                                    std::string_view body, std::string headers,
                                    const std::stop_token& stop, const http::BodySink& sink) const {
  const Request request{.method = method,
                        .target = target,
                        .body = body,
                        .headers = std::move(headers),
                        .stop = stop,
                        .sink = sink,
                        .timeouts = {.silence = std::nullopt},
                        .keeps_connection = false};
  const bool is_maintenance = method != "GET" && target.starts_with("/internal/");
  return servers_.send(request, is_maintenance ? Resend::kIfNotReceived : resend_for(method)).reply;
}

BatchResult Client::send_batch(const Batch& batch) {
  const std::string request = TRY(batch_body(batch));
  const net::Target target{.segments = {"v1", "orders", is_restore(batch) ? "restore" : "batch"}};
  const std::string reply = TRY(call("POST", target, request));
  return read_batch_reply(reply, batch.commands.size());
}

Result<std::string> Client::call(std::string_view method, const net::Target& target,
                                 std::string_view body) {
  return body_of(send(method, target, body, resend_for(method)).reply);
}

ServerList::Sent Client::send(std::string_view method, const net::Target& target,
                              std::string_view body, Resend resend) const {
  const std::string text = target.to_string();
  return servers_.send({method, text, body, auth_headers()}, resend);
}

// Closing the connection makes the server stop the work.
ServerList::Sent Client::send_without_timeout(const net::Target& target,
                                              const std::stop_token& stop, Resend resend) const {
  const std::string text = target.to_string();
  const Request request{.method = "POST",
                        .target = text,
                        .headers = auth_headers(),
                        .stop = stop,
                        .timeouts = {.silence = std::nullopt},
                        .keeps_connection = false};
  return servers_.send(request, resend);
}

Result<std::string> Client::call_without_timeout(const net::Target& target,
                                                 const std::stop_token& stop, Resend resend) const {
  Result<http::Reply> reply = send_without_timeout(target, stop, resend).reply;
  if (!reply && stop.stop_requested()) return maintenance_was_stopped();
  return as_read_only(body_of(std::move(reply)));
}

Result<std::string> Client::call_for_image(std::string_view method, const net::Target& target,
                                           std::string_view image) {
  std::unique_lock lock(mutex_);
  const auto found = image_servers_.find(image);
  const std::size_t server = found == image_servers_.end() ? 0 : found->second;
  lock.unlock();
  const std::string text = target.to_string();
  return body_of(servers_.send_to(server, {method, text, {}, auth_headers()}));
}

std::string Client::auth_headers() const {
  const std::scoped_lock lock(mutex_);
  return bearer_line(credentials_.token);
}

}  // namespace orderbase::client
