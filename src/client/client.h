#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "client/server_list.h"
#include "http/client.h"
#include "net/address.h"
#include "net/target.h"
#include "orders/lifecycle.h"
#include "store/backup_source.h"
#include "store/placement.h"
#include "store/store.h"

namespace orderbase::client {

using Parameter = net::Parameter;  // {name, value}, not encoded

struct Credentials {
  std::string token;            // empty for none
  net::TlsContext::Shared tls;  // for https
};

// A running server behind the interfaces of a store. Several threads may call it at once, and each
// gets its own connection. The server's errors are returned unchanged. If no server answers, the
// error is kUnavailable; if the reply to a write is lost, it is kOutcomeUnknown.
//
// It may be given several servers of one store. A read, or a write that surely was not done, then
// goes on to the next. Any other write that fails is not sent again, but the next request goes
// elsewhere. A server that answers nothing for a few seconds has failed.
class Client final : public OrderWriter,
                     public OrderSource,
                     public PolicySource,
                     public RefSearch,
                     public Maintenance,
                     public Meta,
                     public Placement,
                     public BackupSource {
 public:
  // Checks that a server answers at `url`, such as "http://127.0.0.1:7400".
  static Result<std::unique_ptr<Client>> connect(std::string_view url,
                                                 Credentials credentials = {});
  // Checks that one of them answers.
  static Result<std::unique_ptr<Client>> connect(std::span<const std::string> urls,
                                                 Credentials credentials = {});
  // These contact no server, since none may be running yet. There must be at least one.
  explicit Client(std::vector<net::Address> servers, Credentials credentials = {})
      : servers_(std::move(servers), credentials.tls), credentials_(std::move(credentials)) {}
  explicit Client(net::Address server, Credentials credentials = {})
      : Client(std::vector{std::move(server)}, std::move(credentials)) {}

  // Applies to later requests.
  void set_credentials(Credentials credentials);
  // Makes every later request end once `stop` is requested.
  void stop_on(std::stop_token stop) { servers_.stop_on(std::move(stop)); }

  // Blocks, and calls `done` before it returns. A batch is one request, within the limits of the
  // batch route (else kTooLarge). It holds creates with one `on_conflict`, or restores, and cannot
  // ask for return_orders (else kUnsupported).
  void write(Batch batch, Done done) override;

  Result<ChangePage> scan(std::string_view cursor, std::size_t limit) override;
  Result<ChangePage> await_changes(std::string_view cursor, std::size_t limit,
                                   std::chrono::seconds wait, const std::stop_token& stop) override;

  Result<std::shared_ptr<const Policy>> policy() override;

  Result<std::vector<OtherBuyer>> find_other_buyers(std::span<const RefKey> keys) override;
  // Calls Store::settle() on the server.
  Result<> settle(const std::stop_token& stop);

  Result<VerifyReport> verify(std::stop_token stop, const VerifyOptions& options = {}) override;
  Result<RebuildReport> rebuild(std::optional<std::string> party, std::stop_token stop) override;

  Result<MetaPage> read_meta(const MetaQuery& query) override;
  Result<> change_meta(std::span<const MetaChange> changes) override;

  Result<std::vector<DatabaseState>> list_databases() override;
  Result<std::string> add_database(std::string_view url) override;
  Result<> move_shard(std::size_t shard, std::string_view address, std::stop_token stop) override;

  // An image is read from the server that made it.
  Result<StoreImage> begin_backup() override;
  Result<std::string> read_backup(std::string_view image, std::string_view file,
                                  std::uint64_t offset) override;
  Result<> end_backup(std::string_view image) override;
  Result<> trim_log(const LogPlace& backed_up) override;

  Result<Lifecycle> lifecycle();
  Result<std::size_t> shard_count();
  // Returns a string field of /internal/system, such as "timezone".
  Result<std::string> system_text(std::string_view key);

  // Returns the JSON body of a GET: get({"v1", "orders"}, {{"buyer", "ann"}}). It encodes both.
  Result<std::string> get(std::vector<std::string> path_segments,
                          std::vector<Parameter> query_parameters = {});
  // Returns the body of any request's reply.
  Result<std::string> call(std::string_view method, const net::Target& target,
                           std::string_view body = {});
  // Passes the body of a GET to `sink` as it arrives. It fails if the stream breaks.
  Result<> download(const net::Target& target, const http::BodySink& sink,
                    const std::stop_token& stop) const;

  // Sends another caller's request, and returns the reply unchanged. It sends the lines in
  // `headers` and not this client's token. `stop` closes the connection.
  Result<http::Reply> forward(std::string_view method, std::string_view target,
                              std::string_view body, std::string headers,
                              const std::stop_token& stop, const http::BodySink& sink = {}) const;
  // Returns the header lines for this client's credentials.
  std::string auth_headers() const;

 private:
  BatchResult send_batch(const Batch& batch);
  ServerList::Sent send(std::string_view method, const net::Target& target, std::string_view body,
                        Resend resend) const;
  ServerList::Sent send_without_timeout(const net::Target& target, const std::stop_token& stop,
                                        Resend resend) const;
  Result<std::string> call_without_timeout(const net::Target& target, const std::stop_token& stop,
                                           Resend resend = Resend::kIfNotReceived) const;
  Result<std::string> call_for_image(std::string_view method, const net::Target& target,
                                     std::string_view image);

  mutable ServerList servers_;
  mutable std::mutex mutex_;
  Credentials credentials_;
  std::map<std::string, std::size_t, std::less<>> image_servers_;
};

}  // namespace orderbase::client
