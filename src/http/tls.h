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

namespace orderbase::http {

struct TlsClientOptions {
  std::filesystem::path authorities;
  std::string_view authorities_setting = "--tls-ca";  // a literal, for messages
  bool verifies = true;
  std::filesystem::path certificate;  // its own, if it shows one
  std::filesystem::path key;
};

// The certificates of one side, for TLS 1.2 and later. Safe from any thread.
class TlsContext {
 public:
  using Shared = std::shared_ptr<const TlsContext>;

  // Both are PEM files, and may be the same one. The certificate may be followed by its issuers'.
  static Result<Shared> for_server(const std::filesystem::path& certificate,
                                   const std::filesystem::path& key);
  // Trusts the certificates in that PEM file, or without one the system's.
  static Result<Shared> for_client(const std::filesystem::path& authorities);
  static Result<Shared> for_client_with(const TlsClientOptions& options);

  TlsContext();

 private:
  friend class TlsStream;

  Result<> use_certificate(const std::filesystem::path& certificate,
                           const std::filesystem::path& key);

  std::shared_ptr<ssl_ctx_st> context_;
  std::string_view authorities_setting_;
};

// How far a call on a socket that does not block has come.
struct Transfer {
  enum class State : std::uint8_t { kDone, kWantsInput, kWantsRoom, kEnded, kFailed };

  State state = State::kDone;
  std::size_t bytes = 0;
};

// TLS over a socket that does not block, which must outlive it. A server's side shakes hands as it
// first reads. On a socket that blocks, a call wants input or room when the socket times out.
class TlsStream {
 public:
  TlsStream(const TlsContext& context, int socket);
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;
  ~TlsStream();

  // A client's handshake, which fails unless the certificate is for `host`.
  Transfer connect(const std::string& host);
  Transfer read(std::span<char> buffer);
  // Counts what has reached the socket. The next call must start with the rest.
  Transfer write(std::string_view first, std::string_view second);
  void end_output();

  // After kFailed.
  const std::string& failure() const { return failure_; }
  bool has_met_plain_http() const { return has_met_plain_http_; }

 private:
  Transfer::State state_after(int result);

  int socket_;
  ssl_st* session_;
  std::string_view authorities_setting_;
  std::string failure_;
  bool has_met_plain_http_ = false;
};

}  // namespace orderbase::http
