#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

struct ssl_ctx_st;
struct ssl_st;

namespace orderbase::net {

// TLS 1.3's ciphers need no restriction.
inline constexpr const char* kTls12Ciphers = "ECDHE+AESGCM:ECDHE+CHACHA20";

struct TlsClientOptions {
  std::filesystem::path ca_file;             // empty to trust the system's certificates
  std::string_view ca_setting = "--tls-ca";  // a literal, which error messages name
  bool verifies = true;
  std::filesystem::path certificate;  // the client's own, if it presents one
  std::filesystem::path key;
};

// The certificates and settings of a server or a client, for TLS 1.2 and later. It reads its files
// once, and is safe to use from any thread.
class TlsContext {
 public:
  using Shared = std::shared_ptr<const TlsContext>;

  // Both are PEM files, and may be the same one. The certificate may be followed by its issuers'.
  static Result<Shared> for_server(const std::filesystem::path& certificate,
                                   const std::filesystem::path& key);
  // Trusts the certificates in that PEM file, or the system's if the path is empty.
  static Result<Shared> for_client(const std::filesystem::path& ca_file);
  static Result<Shared> for_client_with(const TlsClientOptions& options);

  TlsContext();
  ~TlsContext();

  // Makes an OpenSSL context that libcurl created trust what this one trusts, and expect `host`.
  void share_verification(ssl_ctx_st* other, const std::string& host) const;
  // The message for a peer whose certificate failed verification.
  std::string untrusted(std::string_view reason) const;

 private:
  friend class TlsStream;
  struct Asio;

  Result<> use_certificate(const std::filesystem::path& certificate,
                           const std::filesystem::path& key);

  std::unique_ptr<Asio> asio_;
  std::string_view ca_setting_;
};

// The result of a TlsStream's handshake, read or write.
struct IoResult {
  enum class State : std::uint8_t { kDone, kWantsRead, kWantsWrite, kClosed, kFailed };

  State state = State::kDone;
  std::size_t bytes = 0;
};

// TLS over a socket, which must outlive it. A server's handshake happens in its first reads. A call
// returns kWantsRead or kWantsWrite when the socket would block or, if it blocks, has timed out.
//
// This is not asio::ssl::stream, which allocates 68 KiB of buffers for each connection and loses
// bytes when a non-blocking write is partial. An idle TlsStream holds no buffer.
class TlsStream {
 public:
  TlsStream(const TlsContext& context, int socket);
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;
  ~TlsStream();

  // Makes a client's handshake, which fails unless the certificate is for `host`.
  IoResult connect(const std::string& host);
  IoResult read(std::span<char> buffer);
  // Returns how many bytes reached the socket. The next call must start with the remaining ones.
  IoResult write(std::string_view first, std::string_view second);
  void end_output();

  // These explain kFailed.
  const std::string& failure() const { return failure_; }
  bool received_plain_http() const { return received_plain_http_; }

 private:
  IoResult::State state_after(int result);

  int socket_;
  ssl_st* session_;
  std::string_view ca_setting_;
  std::string failure_;
  bool received_plain_http_ = false;
};

}  // namespace orderbase::net
