#pragma once

#include "io/transport.hpp"

namespace pgflume::io {

/// A Unix or TCP socket, which it borrows.
class plain_transport final : public transport {
 public:
  explicit plain_transport(int socket) noexcept : socket_(socket) {}

  read_result read(std::span<char> space) override;
  std::size_t write(std::string_view bytes) override;

 private:
  int socket_;
};

}  // namespace pgflume::io
