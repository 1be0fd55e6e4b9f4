#pragma once

#include <openssl/bio.h>

#include <exception>
#include <string_view>

#include "io/plain_transport.hpp"
#include "wire/block.hpp"

namespace pgflume::io {

/// Feeds OpenSSL from one large read. By itself it makes two system calls for each 8 KiB record.
class ciphertext_reader {
 public:
  explicit ciphertext_reader(int socket) : socket_(socket) {}

  /// A new BIO that reads from here, and must be freed before this object is.
  BIO* make_bio();

  /// After a short read the BIO reports "would block" without asking the socket, until this call.
  void expect_more() noexcept { drained_ = false; }

  /// Why the socket gave out, or null. An exception cannot pass through OpenSSL.
  const std::exception_ptr& failure() const noexcept { return failure_; }

 private:
  static int read_for(BIO* bio, char* destination, int size) noexcept;
  void refill() noexcept;

  plain_transport socket_;
  wire::block buffer_{std::size_t{256} << 10};
  std::string_view unread_;
  bool drained_ = false;
  std::exception_ptr failure_;
};

}  // namespace pgflume::io
