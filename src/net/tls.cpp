#include "net/tls.h"

#include <algorithm>
#include <cerrno>
#include <new>
#include <system_error>

#include <boost/asio/ssl/context.hpp>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

namespace orderbase::net {
namespace {

namespace ssl = boost::asio::ssl;

constexpr std::size_t kRecordBytes = SSL3_RT_MAX_PLAIN_LENGTH;

// Empties this thread's OpenSSL error queue, and returns the first error, which caused the rest.
std::string take_tls_failure() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "the connection was closed";
}

Error unusable_file(std::string_view what, const std::filesystem::path& file,
                    std::string_view reason) {
  constexpr std::size_t kShortestKey = 100;
  ERR_clear_error();
  // The text of a key may have been given in place of its path, and must not be shown.
  std::error_code missing;
  if (!exists(file, missing) && file.string().size() >= kShortestKey)
    return invalid_parameter(what, "must be given as the name of a file that exists");
  return invalid_parameter(what, fmt::format("in {} cannot be used: {}", file.string(), reason));
}

std::string untrusted_message(std::string_view reason, std::string_view ca_setting) {
  return fmt::format("its certificate is not trusted ({}); {} names those to trust", reason,
                     ca_setting);
}

// Sets the name or IP address that the peer's certificate must have, and returns whether it is a
// name. Asio's host_name_verification would not report a mismatch as the cause of the failure.
bool expect_host(X509_VERIFY_PARAM* parameters, const std::string& host) {
  // A partial chain lets the server's own certificate be trusted in place of its issuer's.
  X509_VERIFY_PARAM_set_flags(parameters, X509_V_FLAG_PARTIAL_CHAIN);
  if (X509_VERIFY_PARAM_set1_ip_asc(parameters, host.c_str()) == 1) return false;
  X509_VERIFY_PARAM_set1_host(parameters, host.data(), host.size());
  return true;
}

int socket_of(BIO* bio) {
  return *static_cast<const int*>(BIO_get_data(bio));
}

int with_retry_flag(BIO* bio, ssize_t result, int direction) {
  BIO_clear_retry_flags(bio);
  if (result < 0 && errno == EAGAIN) BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
  return static_cast<int>(result);
}

// OpenSSL's own socket BIO raises SIGPIPE when the peer has gone.
const BIO_METHOD* socket_without_sigpipe() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "socket");
    BIO_meth_set_write(made, [](BIO* bio, const char* bytes, int size) {
      const ssize_t sent = ::send(socket_of(bio), bytes, size, MSG_NOSIGNAL);
      return with_retry_flag(bio, sent, BIO_FLAGS_WRITE);
    });
    BIO_meth_set_read(made, [](BIO* bio, char* bytes, int size) {
      return with_retry_flag(bio, ::recv(socket_of(bio), bytes, size, 0), BIO_FLAGS_READ);
    });
    BIO_meth_set_ctrl(made, [](BIO* /*bio*/, int command, long /*number*/, void* /*data*/) {
      return command == BIO_CTRL_FLUSH ? 1L : 0L;
    });
    return made;
  }();
  return method;
}

}  // namespace

struct TlsContext::Asio {
  ssl::context context{ssl::context::tls};
};

TlsContext::TlsContext() : asio_(std::make_unique<Asio>()) {
  ssl::context& context = asio_->context;
  context.set_options(ssl::context::no_tlsv1 | ssl::context::no_tlsv1_1 | SSL_OP_NO_RENEGOTIATION);
  // Without a callback, OpenSSL would ask at the terminal for a key's passphrase.
  context.set_password_callback(
      [](std::size_t /*size*/, ssl::context::password_purpose /*purpose*/) {
        return std::string();
      });
  // Asio has no calls for these two. Clients resume sessions by tickets, so no cache is needed.
  SSL_CTX_set_cipher_list(context.native_handle(), kTls12Ciphers);
  SSL_CTX_set_session_cache_mode(context.native_handle(), SSL_SESS_CACHE_OFF);
}

TlsContext::~TlsContext() = default;

Result<> TlsContext::use_certificate(const std::filesystem::path& certificate,
                                     const std::filesystem::path& key) {
  constexpr std::string_view kKey = "the certificate's PEM key, which may have no passphrase,";
  ssl::context& context = asio_->context;
  boost::system::error_code error;
  context.use_certificate_chain_file(certificate.string(), error);
  if (error) return unusable_file("the PEM certificate", certificate, error.message());
  context.use_private_key_file(key.string(), ssl::context::pem, error);
  if (error) return unusable_file(kKey, key, error.message());
  // Loading does not notice a key of another algorithm than the certificate's.
  if (SSL_CTX_check_private_key(context.native_handle()) != 1)
    return unusable_file(kKey, key, take_tls_failure());
  return {};
}

Result<TlsContext::Shared> TlsContext::for_server(const std::filesystem::path& certificate,
                                                  const std::filesystem::path& key) {
  auto made = std::make_shared<TlsContext>();
  TRY(made->use_certificate(certificate, key));
  return made;
}

Result<TlsContext::Shared> TlsContext::for_client(const std::filesystem::path& ca_file) {
  return for_client_with({.ca_file = ca_file});
}

Result<TlsContext::Shared> TlsContext::for_client_with(const TlsClientOptions& options) {
  auto made = std::make_shared<TlsContext>();
  if (!options.certificate.empty()) TRY(made->use_certificate(options.certificate, options.key));
  if (!options.verifies) return made;
  made->ca_setting_ = options.ca_setting;
  ssl::context& context = made->asio_->context;
  context.set_verify_mode(ssl::verify_peer);
  boost::system::error_code error;
  if (options.ca_file.empty()) {
    context.set_default_verify_paths(error);
  } else {
    context.load_verify_file(options.ca_file.string(), error);
  }
  if (error) return unusable_file("the PEM certificates", options.ca_file, error.message());
  return made;
}

void TlsContext::share_verification(ssl_ctx_st* other, const std::string& host) const {
  SSL_CTX_set1_cert_store(other, SSL_CTX_get_cert_store(asio_->context.native_handle()));
  expect_host(SSL_CTX_get0_param(other), host);
  // libcurl would write the keys to $SSLKEYLOGFILE, and they reveal the token.
  SSL_CTX_set_keylog_callback(other, nullptr);
}

std::string TlsContext::untrusted(std::string_view reason) const {
  return untrusted_message(reason, ca_setting_);
}

TlsStream::TlsStream(const TlsContext& context, int socket)
    : socket_(socket),
      session_(SSL_new(context.asio_->context.native_handle())),
      ca_setting_(context.ca_setting_) {
  BIO* bio = session_ != nullptr ? BIO_new(socket_without_sigpipe()) : nullptr;
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, &socket_);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_, bio, bio);
  SSL_set_mode(session_, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                             SSL_MODE_RELEASE_BUFFERS);
  SSL_set_accept_state(session_);
}

TlsStream::~TlsStream() {
  SSL_free(session_);
}

IoResult TlsStream::connect(const std::string& host) {
  if (SSL_is_server(session_) == 1) {
    SSL_set_connect_state(session_);
    if (expect_host(SSL_get0_param(session_), host)) {
      SSL_ctrl(session_, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
               const_cast<char*>(host.c_str()));
    }
  }
  ERR_clear_error();
  const IoResult::State state = state_after(SSL_do_handshake(session_));
  const long verdict = SSL_get_verify_result(session_);
  if (verdict != X509_V_OK && SSL_get_verify_mode(session_) != SSL_VERIFY_NONE)
    failure_ = untrusted_message(X509_verify_cert_error_string(verdict), ca_setting_);
  return {state};
}

IoResult TlsStream::read(std::span<char> buffer) {
  IoResult result;
  ERR_clear_error();
  result.state = state_after(SSL_read_ex(session_, buffer.data(), buffer.size(), &result.bytes));
  return result;
}

IoResult TlsStream::write(std::string_view first, std::string_view second) {
  IoResult result;
  std::string joined;  // so that a head and a short body make one record
  while (result.state == IoResult::State::kDone && !(first.empty() && second.empty())) {
    std::string_view next = first.empty() ? second : first;
    if (!first.empty() && first.size() < kRecordBytes)
      next = joined.assign(first).append(second.substr(0, kRecordBytes - first.size()));
    std::size_t written = 0;
    ERR_clear_error();
    result.state = state_after(SSL_write_ex(session_, next.data(), next.size(), &written));
    result.bytes += written;
    const std::size_t of_first = std::min(written, first.size());
    first.remove_prefix(of_first);
    second.remove_prefix(written - of_first);
  }
  return result;
}

void TlsStream::end_output() {
  if (failure_.empty()) SSL_shutdown(session_);
  ERR_clear_error();
}

IoResult::State TlsStream::state_after(int result) {
  using enum IoResult::State;
  switch (SSL_get_error(session_, result)) {
    case SSL_ERROR_NONE:
      return kDone;
    case SSL_ERROR_WANT_READ:
      return kWantsRead;
    case SSL_ERROR_WANT_WRITE:
      return kWantsWrite;
    case SSL_ERROR_ZERO_RETURN:
      failure_ = "the connection was closed";
      return kClosed;
    default:
      received_plain_http_ = ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST;
      failure_ = take_tls_failure();
      return kFailed;
  }
}

}  // namespace orderbase::net
