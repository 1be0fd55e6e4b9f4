#include "wire/read_buffer.hpp"

#include <algorithm>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace pgflume::wire {
namespace {

// Receives one message of `size` equal bytes, in reads of at most `chunk`.
std::string_view receive(read_buffer& buffer, std::size_t size, char fill, std::size_t chunk) {
  while (buffer.unread().size() < size) {
    const std::span<char> space = buffer.prepare(size);
    const std::size_t bytes = std::min({space.size(), chunk, size - buffer.unread().size()});
    std::memset(space.data(), fill, bytes);
    buffer.commit(bytes);
  }
  const std::string_view whole = buffer.unread();
  buffer.consume(size);
  return whole;
}

TEST_CASE("the buffer grows with the bytes that arrive, not with the length announced") {
  read_buffer buffer;
  for (std::size_t arrived = 0; arrived < 10'000'000; arrived = buffer.unread().size()) {
    buffer.commit(buffer.prepare(1'000'000'000).size());
    REQUIRE(buffer.capacity() <= 2 * arrived + 2 * read_buffer::usual_size);
  }
}

TEST_CASE("the buffer shrinks after a huge message, within the result and at its end") {
  read_buffer buffer;
  receive(buffer, 20'000'000, 'a', 100'000);
  REQUIRE(buffer.capacity() >= 20'000'000);
  SECTION("within") {
    for (int message = 0; message < 20; ++message) receive(buffer, 100, 'b', 100);
  }
  SECTION("at the end") { buffer.trim(); }
  CHECK(buffer.capacity() < 2 * read_buffer::usual_size);
}

TEST_CASE("retained messages of any size never move or change") {
  std::mt19937 random{7};
  read_buffer buffer;
  std::vector<std::shared_ptr<const block>> owners;
  std::vector<std::string_view> kept;
  for (int index = 0; index < 200; ++index) {
    const std::size_t size = 1 + random() % (index % 20 == 3 ? 5'000'000 : 50'000);
    kept.push_back(receive(buffer, size, static_cast<char>(index), 1 + random() % 300'000));
    owners.push_back(buffer.retain());
  }
  buffer.trim();
  receive(buffer, 1'000'000, '\xff', 100'000);
  for (std::size_t index = 0; index < kept.size(); ++index) {
    REQUIRE((kept[index] == std::string(kept[index].size(), static_cast<char>(index))));
  }
}

}  // namespace
}  // namespace pgflume::wire
