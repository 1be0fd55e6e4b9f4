#include <dlfcn.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <cerrno>
#include <exception>
#include <new>

#include <pgflume/error.hpp>

#include "io/transport.hpp"
#include "wire/block.hpp"

namespace pgflume::io {
namespace {

// Two copies of OpenSSL link without complaint and then misread each other's objects. The address
// of the version string tells copies apart.
bool libpq_shares_our_openssl() {
  Dl_info libpq{};
  if (::dladdr(PQresStatus(PGRES_COMMAND_OK), &libpq) == 0) return true;
  void* handle = ::dlopen(libpq.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return true;  // Linked statically, and so with our copy.
  const auto theirs =
      reinterpret_cast<decltype(&OpenSSL_version)>(::dlsym(handle, "OpenSSL_version"));
  const bool same =
      theirs == nullptr || theirs(OPENSSL_VERSION) == OpenSSL_version(OPENSSL_VERSION);
  ::dlclose(handle);
  return same;
}

connection_error tls_failure(int code) {
  if (code == SSL_ERROR_ZERO_RETURN || code == SSL_ERROR_SYSCALL) {
    return connection_error{"the server closed the connection unexpectedly"};
  }
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return connection_error{std::string{"the TLS session failed: "} +
                          (reason != nullptr ? reason : "no reason given")};
}

bool must_wait(int code) { return code == SSL_ERROR_WANT_READ || code == SSL_ERROR_WANT_WRITE; }

/// Feeds OpenSSL from one large read. By itself it makes two system calls for each 8 KiB record.
class ciphertext_reader {
 public:
  explicit ciphertext_reader(int socket) : socket_(socket) {}

  /// A new BIO that reads from here, and must be freed before this object is.
  BIO* make_bio() {
    // Never freed: a connection may be destroyed after any static of ours.
    static BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "pgflume reader");
      if (made == nullptr) throw std::bad_alloc{};
      BIO_meth_set_read(made, &read_for);
      BIO_meth_set_ctrl(made, [](BIO*, int, long, void*) -> long { return 0; });
      return made;
    }();
    BIO* bio = BIO_new(method);
    if (bio == nullptr) throw std::bad_alloc{};
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    return bio;
  }

  /// After a short read the BIO reports "would block" without asking the socket, until this call.
  void expect_more() noexcept { drained_ = false; }

  /// Why the socket gave out, or null. An exception cannot pass through OpenSSL.
  const std::exception_ptr& failure() const noexcept { return failure_; }

 private:
  static int read_for(BIO* bio, char* destination, int size) noexcept {
    auto& self = *static_cast<ciphertext_reader*>(BIO_get_data(bio));
    BIO_clear_retry_flags(bio);
    if (self.unread_.empty() && !self.drained_ && !self.failure_) self.refill();
    if (self.unread_.empty()) {
      BIO_set_retry_read(bio);
      return -1;
    }
    const std::size_t copied = self.unread_.copy(destination, static_cast<std::size_t>(size));
    self.unread_.remove_prefix(copied);
    return static_cast<int>(copied);
  }

  void refill() noexcept {
    try {
      const read_result got = socket_.read({buffer_.data(), buffer_.size()});
      unread_ = {buffer_.data(), got.bytes};
      drained_ = got.drained;
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  plain_transport socket_;
  wire::block buffer_{std::size_t{256} << 10};
  std::string_view unread_;
  bool drained_ = false;
  std::exception_ptr failure_;
};

class tls_transport final : public transport {
 public:
  tls_transport(SSL* session, int socket) : session_(session), ciphertext_(socket) {
    SSL_set0_rbio(session_, ciphertext_.make_bio());
  }

  // libpq still says goodbye through the session, so give it back its own BIO.
  ~tls_transport() override {
    BIO_up_ref(SSL_get_wbio(session_));
    SSL_set0_rbio(session_, SSL_get_wbio(session_));
  }

  read_result read(std::span<char> space) override {
    ERR_clear_error();
    ciphertext_.expect_more();
    std::size_t filled = 0;
    while (filled < space.size() && !failure_) {
      std::size_t bytes = 0;
      if (SSL_read_ex(session_, space.data() + filled, space.size() - filled, &bytes) == 1) {
        filled += bytes;
        continue;
      }
      const int code = SSL_get_error(session_, 0);
      if (!must_wait(code)) {
        failure_ = std::make_exception_ptr(tls_failure(code));
      } else if (ciphertext_.failure()) {
        failure_ = ciphertext_.failure();
      } else {
        return {filled, true};
      }
    }
    // What came before a failure may be the server's reason for it.
    if (filled == 0) std::rethrow_exception(failure_);
    return {filled, false};
  }

  std::size_t write(std::string_view bytes) override {
    // OpenSSL reports nothing until it has sent all that it was given.
    constexpr std::size_t largest_write = std::size_t{64} << 10;
    ERR_clear_error();
    errno = 0;
    std::size_t sent = 0;
    if (SSL_write_ex(session_, bytes.data(), std::min(bytes.size(), largest_write), &sent) == 1) {
      return sent;
    }
    const int code = SSL_get_error(session_, 0);
    if (must_wait(code)) return 0;
    throw tls_failure(code);
  }

 private:
  SSL* session_;
  ciphertext_reader ciphertext_;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<transport> adopt_tls(PGconn* connection) {
  auto* session = static_cast<SSL*>(PQsslStruct(connection, "OpenSSL"));
  static const bool shared = libpq_shares_our_openssl();
  if (session == nullptr || !shared) {
    throw connect_error{
        "libpq uses another TLS library than pgflume, which cannot continue its session: build "
        "both against one OpenSSL"};
  }
  return std::make_unique<tls_transport>(session, PQsocket(connection));
}

}  // namespace pgflume::io
