#include "http/tls.h"

#include <cerrno>
#include <new>
#include <system_error>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

namespace orderbase::http {
namespace {

constexpr std::size_t kRecordBytes = SSL3_RT_MAX_PLAIN_LENGTH;

// The first of this thread's failures is the cause of the others.
std::string take_tls_failure() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "the connection was closed";
}

Error unusable(std::string_view what, const std::filesystem::path& file) {
  constexpr std::size_t kShortestKey = 100;
  const std::string reason = take_tls_failure();
  std::error_code missing;
  if (!exists(file, missing) && file.string().size() >= kShortestKey)  // it may be the key itself
    return invalid_parameter(what, "must be given as the name of a file that exists");
  return invalid_parameter(what, fmt::format("in {} cannot be used: {}", file.string(), reason));
}

int socket_of(BIO* bio) {
  return *static_cast<const int*>(BIO_get_data(bio));
}

int with_retry_flag(BIO* bio, ssize_t result, int direction) {
  BIO_clear_retry_flags(bio);
  if (result < 0 && errno == EAGAIN) BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
  return static_cast<int>(result);
}

// OpenSSL's own would end the process with SIGPIPE when the other side has gone.
const BIO_METHOD* quiet_socket() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "quiet socket");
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

TlsContext::TlsContext() : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);  // tickets take no memory here
  // Or it would ask at the terminal for the passphrase of a key.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
}

Result<> TlsContext::use_certificate(const std::filesystem::path& certificate,
                                     const std::filesystem::path& key) {
  SSL_CTX* context = context_.get();
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1)
    return unusable("the PEM certificate", certificate);
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1)
    return unusable("the certificate's PEM key, which may have no passphrase,", key);
  return {};
}

Result<TlsContext::Shared> TlsContext::for_server(const std::filesystem::path& certificate,
                                                  const std::filesystem::path& key) {
  auto made = std::make_shared<TlsContext>();
  TRY(made->use_certificate(certificate, key));
  return made;
}

Result<TlsContext::Shared> TlsContext::for_client(const std::filesystem::path& authorities) {
  return for_client_with({.authorities = authorities});
}

Result<TlsContext::Shared> TlsContext::for_client_with(const TlsClientOptions& options) {
  auto made = std::make_shared<TlsContext>();
  if (!options.certificate.empty()) TRY(made->use_certificate(options.certificate, options.key));
  if (!options.verifies) return made;
  made->authorities_setting_ = options.authorities_setting;
  const std::filesystem::path& authorities = options.authorities;
  SSL_CTX* context = made->context_.get();
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  // So that the server's own certificate will do as an authority.
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  const int loaded = authorities.empty() ? SSL_CTX_set_default_verify_paths(context)
                                         : SSL_CTX_load_verify_file(context, authorities.c_str());
  if (loaded != 1) return unusable("the PEM certificates", authorities);
  return made;
}

TlsStream::TlsStream(const TlsContext& context, int socket)
    : socket_(socket),
      session_(SSL_new(context.context_.get())),
      authorities_setting_(context.authorities_setting_) {
  BIO* bio = session_ != nullptr ? BIO_new(quiet_socket()) : nullptr;
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, &socket_);
  BIO_set_init(bio, 1);
  SSL_set_bio(session_, bio, bio);
  SSL_set_accept_state(session_);
}

TlsStream::~TlsStream() {
  SSL_free(session_);
}

Transfer TlsStream::connect(const std::string& host) {
  if (SSL_is_server(session_) == 1) {
    SSL_set_connect_state(session_);
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session_), host.c_str()) != 1) {
      SSL_set1_host(session_, host.c_str());
      SSL_ctrl(session_, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
               const_cast<char*>(host.c_str()));
    }
  }
  ERR_clear_error();
  const Transfer::State state = state_after(SSL_do_handshake(session_));
  const long verdict = SSL_get_verify_result(session_);
  if (verdict != X509_V_OK && SSL_get_verify_mode(session_) != SSL_VERIFY_NONE) {
    failure_ = fmt::format("its certificate is not trusted ({}); {} names those to trust",
                           X509_verify_cert_error_string(verdict), authorities_setting_);
  }
  return {state};
}

Transfer TlsStream::read(std::span<char> buffer) {
  Transfer transfer;
  ERR_clear_error();
  transfer.state =
      state_after(SSL_read_ex(session_, buffer.data(), buffer.size(), &transfer.bytes));
  return transfer;
}

Transfer TlsStream::write(std::string_view first, std::string_view second) {
  Transfer transfer;
  std::string joined;  // so that a head and a short body make one record
  while (transfer.state == Transfer::State::kDone && !(first.empty() && second.empty())) {
    std::string_view next = first.empty() ? second : first;
    if (!first.empty() && first.size() < kRecordBytes)
      next = joined.assign(first).append(second.substr(0, kRecordBytes - first.size()));
    std::size_t written = 0;
    ERR_clear_error();
    transfer.state = state_after(SSL_write_ex(session_, next.data(), next.size(), &written));
    transfer.bytes += written;
    const std::size_t of_first = std::min(written, first.size());
    first.remove_prefix(of_first);
    second.remove_prefix(written - of_first);
  }
  return transfer;
}

void TlsStream::end_output() {
  if (failure_.empty()) SSL_shutdown(session_);
  ERR_clear_error();
}

Transfer::State TlsStream::state_after(int result) {
  using enum Transfer::State;
  switch (SSL_get_error(session_, result)) {
    case SSL_ERROR_NONE:
      return kDone;
    case SSL_ERROR_WANT_READ:
      return kWantsInput;
    case SSL_ERROR_WANT_WRITE:
      return kWantsRoom;
    case SSL_ERROR_ZERO_RETURN:
      failure_ = "the connection was closed";
      return kEnded;
    default:
      has_met_plain_http_ = ERR_GET_REASON(ERR_peek_error()) == SSL_R_HTTP_REQUEST;
      failure_ = take_tls_failure();
      return kFailed;
  }
}

}  // namespace orderbase::http
