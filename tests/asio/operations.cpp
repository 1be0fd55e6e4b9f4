#include "asio/operations.hpp"

namespace pgflume::test {

void step(asio::io_context& io) {
  io.restart();
  if (io.run_one_for(std::chrono::seconds{60}) == 0) throw std::logic_error{"the loop is stuck"};
}

pending<> connect(async_connection& db, const std::string& conninfo,
                  const connection_options& options) {
  return started([&](auto done) { db.async_connect(conninfo, options, done); });
}

pending<summary> execute(async_connection& db, const query& statement) {
  return started<summary>([&](auto done) { db.async_execute(statement, done); });
}

pending<summary> execute_many(async_connection& db, const query& statement, std::vector<int> sets) {
  return started<summary>(
      [&](auto done) { db.async_execute_many(statement, std::move(sets), done); });
}

pending<std::string> fetch_text(async_connection& db, const query& statement) {
  return started<std::string>(
      [&](auto done) { db.async_fetch_value<std::string>(statement, done); });
}

pending<summary> for_each(async_connection& db, const query& statement, row_callback on_row) {
  return started<summary>(
      [&](auto done) { db.async_for_each(statement, std::move(on_row), done); });
}

pending<view_range> stream(async_connection& db, const query& statement) {
  return started<view_range>([&](auto done) { db.async_stream(statement, done); });
}

pending<row_batch_view<row_view>> next(view_range& rows) {
  return started<row_batch_view<row_view>>([&](auto done) { rows.async_next(done); });
}

pending<async_transaction> begin(async_connection& db) {
  return started<async_transaction>([&](auto done) { db.async_begin(done); });
}

pending<> commit(async_transaction& work) {
  return started([&](auto done) { work.async_commit(done); });
}

pending<pooled_connection> acquire(connection_pool& pool) {
  return started<pooled_connection>([&](auto done) { pool.async_acquire(done); });
}

client::client(const std::string& conninfo, const connection_options& options) {
  await(io, connect(db, conninfo, options));
}

connection& observer() {
  static connection db{shared_server().conninfo()};
  return db;
}

std::string wait_event(const std::string& pid) {
  return observer().fetch_value<std::string>(
      {"select coalesce((select coalesce(wait_event, '') from pg_stat_activity where pid = $1), "
       "'gone')",
       pid});
}

}  // namespace pgflume::test
