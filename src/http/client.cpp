#include "http/client.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <new>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <curl/curl.h>
#include <fmt/core.h>
#include <poll.h>

namespace orderbase::http {

// A libcurl multi handle, which keeps the connection between transfers. curl_easy_perform() would
// be shorter, but another thread cannot wake it to stop a request.
class Client::Connection {
 public:
  Connection() {
    static const CURLcode initialized = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (initialized == CURLE_OK) multi_.reset(curl_multi_init());
  }

  // Null if libcurl could not make one.
  CURLM* multi() const { return multi_.get(); }

  void set_idle_socket(curl_socket_t socket) { idle_socket_ = socket; }

  // An idle socket becomes readable only when the server closes it. libcurl has a check of its own,
  // but that can take a TLS close alert for a sign of life.
  bool is_reusable() const {
    pollfd watched{.fd = idle_socket_, .events = POLLIN};
    return idle_socket_ != CURL_SOCKET_BAD && ::poll(&watched, 1, 0) == 0;
  }

 private:
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{nullptr, curl_multi_cleanup};
  curl_socket_t idle_socket_ = CURL_SOCKET_BAD;
};

// One request and its reply, on a libcurl easy handle.
class Client::Transfer {
 public:
  Transfer(const Client& client, std::string_view method, std::string_view target,
           std::string_view body, const BodySink& sink)
      : client_(&client), unsent_(body), sink_(&sink) {
    if (!easy_) throw std::bad_alloc();
    set_connection_options();
    set_request(std::string(method), std::string(target));
    set_callbacks();
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  Result<Reply> run(Connection& connection, const std::stop_token& stop) {
    CURLM* multi = connection.multi();
    if (multi == nullptr || curl_multi_add_handle(multi, easy_.get()) != CURLM_OK)
      return failure("libcurl has run out of memory or file descriptors");
    const Result<> done = perform(multi, stop);
    curl_socket_t socket = CURL_SOCKET_BAD;
    if (done) curl_easy_getinfo(easy_.get(), CURLINFO_ACTIVESOCKET, &socket);
    connection.set_idle_socket(socket);
    curl_multi_remove_handle(multi, easy_.get());
    if (!sunk_) return sunk_.error();
    if (!done) return done.error();
    if (!is_whole()) return failure("the connection was closed");
    return Reply{number(CURLINFO_RESPONSE_CODE), std::move(received_)};
  }

 private:
  using SteadyClock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kAskingInterval{50};

  template <typename Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value); code != CURLE_OK)
      throw std::runtime_error(
          fmt::format("libcurl refused an option: {}", curl_easy_strerror(code)));
  }

  int number(CURLINFO info) const {
    long value = 0;
    curl_easy_getinfo(easy_.get(), info, &value);
    return static_cast<int>(value);
  }

  // libcurl reports success for a reply that ends within its headers, and for a body without a
  // length whose TLS connection was cut.
  bool is_whole() const {
    const auto has_header = [this](const char* name) {
      curl_header* found = nullptr;
      return curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK;
    };
    return has_all_headers_ && (!client_->server_.is_secure || !has_body_ ||
                                has_header("Content-Length") || has_header("Transfer-Encoding"));
  }

  void set_connection_options() {
    constexpr long kBufferBytes = 256L << 10;
    constexpr const char* kNone = nullptr;
    set(CURLOPT_ERRORBUFFER, error_text_.data());
    set(CURLOPT_URL, client_->server_.url().c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_PROXY, "");  // or http_proxy in the environment would receive the token
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(client_->timeouts_.connect.count()));
    set(CURLOPT_BUFFERSIZE, kBufferBytes);
    set(CURLOPT_UPLOAD_BUFFERSIZE, kBufferBytes);
    if (!client_->server_.is_secure) return;
    set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
    set(CURLOPT_SSL_CIPHER_LIST, net::kTls12Ciphers);
    // on_tls_context() supplies the trusted certificates, so libcurl must not add the system's.
    set(CURLOPT_CAINFO, kNone);
    set(CURLOPT_CAPATH, kNone);
    // It also has OpenSSL check the host, by the same rules as for the databases.
    set(CURLOPT_SSL_VERIFYHOST, 0L);
    set(CURLOPT_SSL_CTX_FUNCTION, &on_tls_context);
    set(CURLOPT_SSL_CTX_DATA, this);
  }

  void set_request(const std::string& method, const std::string& target) {
    // libcurl would normalize a path in the URL, and ".." is a valid name for a party.
    set(CURLOPT_REQUEST_TARGET, target.c_str());
    set(CURLOPT_CUSTOMREQUEST, method.c_str());
    if (method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (method != "GET" || !unsent_.empty()) {
      set(CURLOPT_POST, 1L);
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(unsent_.size()));
    }
    // A name without a value stops libcurl from adding that header itself.
    const std::string lines = "Accept:\r\nContent-Type:\r\nExpect:\r\n" + client_->headers_;
    for (std::size_t start = 0, end = 0; (end = lines.find("\r\n", start)) != std::string::npos;
         start = end + 2) {
      curl_slist* list =
          curl_slist_append(headers_.get(), lines.substr(start, end - start).c_str());
      if (list == nullptr) throw std::bad_alloc();
      if (!headers_) headers_.reset(list);
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void set_callbacks() {
    set(CURLOPT_PREREQFUNCTION, &on_connected);
    set(CURLOPT_PREREQDATA, this);
    set(CURLOPT_READFUNCTION, &on_send);
    set(CURLOPT_READDATA, this);
    set(CURLOPT_HEADERFUNCTION, &on_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &on_receive);
    set(CURLOPT_WRITEDATA, this);
  }

  static CURLcode on_tls_context(CURL* /*easy*/, void* context, void* self) {
    const Client& client = *static_cast<Transfer*>(self)->client_;
    client.tls_->share_verification(static_cast<ssl_ctx_st*>(context), client.server_.host);
    return CURLE_OK;
  }

  // libcurl sends a request again if a reused connection closes before the reply, and has no option
  // against that. The server may have carried out the first one, so the second attempt is refused.
  static int on_connected(void* self, char* /*remote_ip*/, char* /*local_ip*/, int /*remote_port*/,
                          int /*local_port*/) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    transfer.last_progress_ = SteadyClock::now();
    return std::exchange(transfer.has_started_, true) ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  }

  static std::size_t on_send(char* buffer, std::size_t size, std::size_t count, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    transfer.last_progress_ = SteadyClock::now();
    const std::size_t copied = transfer.unsent_.copy(buffer, size * count);
    transfer.unsent_.remove_prefix(copied);
    return copied;
  }

  static std::size_t on_header(char* bytes, std::size_t size, std::size_t count, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    const std::string_view line(bytes, size * count);
    if ((line == "\r\n" || line == "\n") && transfer.number(CURLINFO_RESPONSE_CODE) >= 200)
      transfer.has_all_headers_ = true;
    return line.size();
  }

  static std::size_t on_receive(char* bytes, std::size_t size, std::size_t count, void* self) try {
    Transfer& transfer = *static_cast<Transfer*>(self);
    const std::string_view piece(bytes, size * count);
    transfer.has_body_ = transfer.has_body_ || !piece.empty();
    if (*transfer.sink_ && transfer.number(CURLINFO_RESPONSE_CODE) == 200) {
      transfer.sunk_ = (*transfer.sink_)(piece);
    } else {
      transfer.received_.append(piece);
    }
    transfer.last_progress_ = SteadyClock::now();
    return transfer.sunk_ ? piece.size() : 0;
  } catch (const std::bad_alloc&) {
    return 0;  // fails the transfer; an exception must not pass through libcurl
  }

  Result<> perform(CURLM* multi, const std::stop_token& stop) {
    const std::stop_callback wake(stop, [multi] { curl_multi_wakeup(multi); });
    for (bool keeps_waiting = true; !stop.stop_requested();) {
      int count = 0;
      if (const CURLMcode code = curl_multi_perform(multi, &count); code != CURLM_OK)
        return failure(curl_multi_strerror(code));
      if (const CURLMsg* done = curl_multi_info_read(multi, &count))
        return done->data.result == CURLE_OK ? Result<>() : failure_of(done->data.result);
      if (!keeps_waiting) return failure("it has stopped answering");
      std::chrono::milliseconds left = silence_left();
      if (left.count() <= 0) return failure(std::generic_category().message(ETIMEDOUT));
      if (client_->timeouts_.keeps_waiting) left = std::min(left, kAskingInterval);
      const CURLMcode code =
          curl_multi_poll(multi, nullptr, 0, static_cast<int>(left.count()), &count);
      if (code != CURLM_OK) return failure(curl_multi_strerror(code));
      // A reply that arrives while it asks is still read.
      keeps_waiting = count > 0 || ask_to_keep_waiting();
    }
    return failure("the request was stopped");
  }

  bool ask_to_keep_waiting() const {
    const auto& ask = client_->timeouts_.keeps_waiting;
    const auto silence =
        std::chrono::floor<std::chrono::milliseconds>(SteadyClock::now() - last_progress_);
    return !ask || silence < kAskingInterval || ask(silence);
  }

  // libcurl's own low-speed limit counts in whole seconds and averages over several.
  std::chrono::milliseconds silence_left() const {
    const std::optional<std::chrono::milliseconds>& limit = client_->timeouts_.silence;
    if (!has_started_ || !limit) return std::chrono::hours(1);
    return std::chrono::ceil<std::chrono::milliseconds>(last_progress_ + *limit -
                                                        SteadyClock::now());
  }

  Error failure_of(CURLcode code) const {
    const std::string text = error_text_[0] != '\0' ? error_text_.data() : curl_easy_strerror(code);
    if (has_started_) {
      // The last three come from libcurl's attempt to send the request again.
      const bool was_closed = code == CURLE_GOT_NOTHING || code == CURLE_ABORTED_BY_CALLBACK ||
                              code == CURLE_SEND_FAIL_REWIND || code == CURLE_COULDNT_CONNECT;
      return failure(was_closed ? "the connection was closed" : text);
    }
    if (code == CURLE_PEER_FAILED_VERIFICATION)
      return error(ErrorCode::kUnavailable, "cannot speak TLS with",
                   client_->tls_->untrusted(text));
    if (code == CURLE_SSL_CONNECT_ERROR)
      return error(ErrorCode::kUnavailable, "cannot speak TLS with", text);
    // libcurl's text does not say why the connection failed.
    const int cause = code == CURLE_COULDNT_CONNECT ? number(CURLINFO_OS_ERRNO) : 0;
    return failure(cause != 0 ? std::generic_category().message(cause) : text);
  }

  // The error's code depends only on how much of the request libcurl was given.
  Error failure(std::string_view cause) const {
    if (!has_started_) return error(ErrorCode::kUnavailable, "cannot connect to", cause);
    if (!unsent_.empty()) return error(ErrorCode::kUnavailable, "cannot send to", cause);
    return error(ErrorCode::kOutcomeUnknown, "no reply from", cause);
  }

  Error error(ErrorCode code, std::string_view what, std::string_view cause) const {
    return {code, fmt::format("{} {}: {}", what, client_->server_.url(), cause)};
  }

  const Client* client_;
  std::string_view unsent_;  // the part of the body that libcurl has not taken yet
  const BodySink* sink_;
  Result<> sunk_;  // what the sink last returned
  std::string received_;
  bool has_started_ = false;  // whether libcurl has begun to send
  bool has_all_headers_ = false;
  bool has_body_ = false;
  SteadyClock::time_point last_progress_ = SteadyClock::now();
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  // It points to the members above, so it is destroyed first.
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
};

Client::Client(net::Address server, Timeouts timeouts, net::TlsContext::Shared tls)
    : server_(std::move(server)), timeouts_(std::move(timeouts)), tls_(std::move(tls)) {
  if (server_.is_secure && !tls_) throw std::invalid_argument("https needs a TlsContext");
}

Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

bool Client::is_connected() const {
  return connection_ && connection_->is_reusable();
}

Result<Reply> Client::request(std::string_view method, std::string_view target,
                              std::string_view body, const std::stop_token& stop,
                              const BodySink& sink) {
  if (!is_connected()) connection_ = std::make_unique<Connection>();
  Result<Reply> reply = Transfer(*this, method, target, body, sink).run(*connection_, stop);
  if (!reply) connection_.reset();
  return reply;
}

}  // namespace orderbase::http
