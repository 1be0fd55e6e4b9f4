#include "io/ciphertext_reader.hpp"

#include <new>

namespace pgflume::io {

BIO* ciphertext_reader::make_bio() {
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

int ciphertext_reader::read_for(BIO* bio, char* destination, int size) noexcept {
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

void ciphertext_reader::refill() noexcept {
  try {
    const read_result got = socket_.read({buffer_.data(), buffer_.size()});
    unread_ = {buffer_.data(), got.bytes};
    drained_ = got.drained;
  } catch (...) {
    failure_ = std::current_exception();
  }
}

}  // namespace pgflume::io
