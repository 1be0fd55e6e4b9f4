#include <algorithm>
#include <stdexcept>
#include <string>

#include "asio/drivers.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

struct counted_text final : byte_sink {
  void write(std::string_view bytes) override {
    if (text.size() + bytes.size() > room) throw std::length_error{"full"};
    text += bytes;
    largest_piece = std::max(largest_piece, bytes.size());
  }
  using byte_sink::has_unfinished_writer;

  std::string text;
  std::size_t room = SIZE_MAX;
  std::size_t largest_piece = 0;
};

struct text_in_pieces final : byte_source {
  explicit text_in_pieces(std::string_view text) : rest(text) {}
  std::size_t read(std::span<char> room) override {
    const std::size_t size = rest.copy(room.data(), std::min<std::size_t>(room.size(), 100'003));
    rest.remove_prefix(size);
    return size;
  }

  std::string_view rest;
};

std::string patterned(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t at = 0; at < size; ++at) bytes[at] = static_cast<char>(at * at % 251);
  return bytes;
}

TEST_CASE("a field goes in from a source and out to a sink, in pieces", "[huge]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio),
                              shared_server().conninfo(GENERATE(route::unix_socket, route::tls)),
                              {.max_message_size = 1 << 20});
  const std::string value = patterned(GENERATE(0U, 1U, 5'000'000U));
  text_in_pieces source{value};
  const query echo{"select $2::bytea where $1 = 1 and $3 = 'z'", 1,
                   streamed_value::bytes(source, value.size()), "z"};
  counted_text sink;
  CHECK(db->fetch_into(echo, sink) == value.size());
  CHECK((sink.text == value));
  CHECK(sink.largest_piece <= 256 << 10);
  CHECK_FALSE(sink.has_unfinished_writer());
  CHECK(mentions(thrown_by<usage_error>([&] { db->execute(echo); }), "runs once"));
  CHECK(db->text("select 1") == "1");
}

TEST_CASE("a sink takes one string, JSON or NULL, and nothing else", "[huge]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  counted_text sink;
  text_in_pieces source{"[1,2]"};
  CHECK(db->fetch_into({"select $1::jsonb", streamed_value::text(source, 5)}, sink) == 6U);
  CHECK(sink.text == "[1, 2]");
  CHECK_FALSE(db->fetch_into("select null::bytea", sink));
  CHECK_FALSE(sink.has_unfinished_writer());
  CHECK_THROWS_AS(db->fetch_into("select 1", sink), type_error);
  CHECK_THROWS_AS(db->fetch_into("select 'a', 'b'", sink), type_error);
  CHECK_THROWS_AS(db->fetch_into("select 'a' where false", sink), row_count_error);
  CHECK_THROWS_AS(db->fetch_into("values (''), ('b')", sink), row_count_error);
  sink.room = 100'000;
  CHECK_THROWS_AS(db->fetch_into("select repeat('x', 3000000)", sink), std::length_error);
  CHECK(sink.has_unfinished_writer());
  CHECK(db->text("select 1") == "1");
}

TEST_CASE("a source of another size than it was said to have stores nothing", "[huge]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo());
  db->script("drop table if exists uploads; create table uploads (content bytea)");
  const std::string value = patterned(300'009);
  text_in_pieces source{value};
  const std::size_t size = GENERATE(0U, 200'006U, 300'008U, 300'010U);
  const query insert{"insert into uploads values ($1)", streamed_value::bytes(source, size)};
  CHECK(mentions(thrown_by<connection_error>([&] { db->execute(insert); }), "did not run"));
  CHECK(db->state() == connection_state::closed);
  CHECK(std::stoi(shared_server().psql("select count(*) from uploads")) == 0);
}

TEST_CASE("large and small parameters keep their places", "[huge]") {
  const auto db = make_driver(GENERATE(api::blocking, api::asio), shared_server().conninfo(),
                              {.statement_cache_size = GENERATE(0U, 4U)});
  const std::string first(70'000, 'a');
  const std::string second(3'000'000, 'b');
  query joined{"select concat($1::text, $2::text, $3::numeric,", first, nullptr, 0.1 + 0.2};
  joined.append("$2::text, $1::text)", "end", second);
  const std::string expected = first + "0.30000000000000004" + second + "end";
  for (int run = 0; run < 2; ++run) CHECK((db->text(joined) == expected));
  CHECK((db->pipeline({joined, joined})[1][0][0].bytes() == expected));
}

}  // namespace
}  // namespace pgflume::test
