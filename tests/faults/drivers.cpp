#include "faults/drivers.hpp"

// So that Asio's own allocations can be failed too.
#define BOOST_ASIO_DISABLE_BOOST_ALIGN
#define BOOST_ASIO_DISABLE_STD_ALIGNED_ALLOC
#define BOOST_ASIO_DISABLE_SMALL_BLOCK_RECYCLING

#include <stdexcept>
#include <utility>
#include <variant>

#include <boost/asio/io_context.hpp>

#include <pgflume/asio.hpp>

#include "support/copy_text.hpp"

namespace pgflume::test {
namespace {

constexpr std::int64_t rows_a_flush = 1000;

template <class Writer, class Flush>
void write_all(Writer& writer, const cargo& rows, Flush flush) {
  rows.on_flush();
  for (std::int64_t id = 1; id <= rows.rows; ++id) {
    writer.write(id, "bolt");
    if (id % rows_a_flush != 0) continue;
    flush();
    rows.on_flush();
  }
}

class blocking_driver final : public driver {
 public:
  blocking_driver(const std::string& conninfo, const connection_options& options)
      : db_(conninfo, options) {}

  void read(mode way, const query& statement, const row_callback& on_row) override {
    if (way == mode::fetch) {
      for (const row_view row : db_.fetch(statement)) on_row(row);
    } else if (way == mode::stream) {
      for (const row_view row : db_.stream(statement)) on_row(row);
    } else {
      db_.for_each(statement, on_row);
    }
  }
  summary load(const std::string& table, const cargo& rows) override {
    auto writer = db_.copy_in<std::int64_t, std::string_view>(table, {}, rows.options);
    write_all(writer, rows, [&] { writer.flush(); });
    return writer.finish();
  }
  void transact(const std::function<void()>& work) override {
    transaction guard{db_};
    work();
    guard.commit();
  }
  prepared_statement prepare(const query& statement) override { return db_.prepare(statement); }
  connection_state state() override { return db_.state(); }

 private:
  connection db_;
};

class asio_driver final : public driver {
 public:
  asio_driver(const std::string& conninfo, const connection_options& options) {
    await([&](auto done) { db_.async_connect(conninfo, options, done); });
  }

  void read(mode way, const query& statement, const row_callback& on_row) override {
    if (way == mode::fetch) {
      const auto all = await<result>([&](auto done) { db_.async_fetch(statement, done); });
      for (const row_view row : all) on_row(row);
    } else if (way == mode::stream) {
      auto rows =
          await<async_range<row_view>>([&](auto done) { db_.async_stream(statement, done); });
      const auto next = [&](auto done) { rows.async_next(done); };
      while (const auto batch = await<row_batch_view<row_view>>(next)) {
        for (const row_view row : batch) on_row(row);
      }
    } else {
      await<summary>([&](auto done) { db_.async_for_each(statement, on_row, done); });
    }
  }
  summary load(const std::string& table, const cargo& rows) override {
    auto writer = await<async_copy_writer<std::int64_t, std::string_view>>([&](auto done) {
      db_.async_copy_in<std::int64_t, std::string_view>(table, {}, rows.options, done);
    });
    write_all(writer, rows, [&] { await([&](auto done) { writer.async_flush(done); }); });
    return await<summary>([&](auto done) { writer.async_finish(done); });
  }
  void transact(const std::function<void()>& work) override {
    auto guard = await<async_transaction>([&](auto done) { db_.async_begin(done); });
    work();
    await([&](auto done) { guard.async_commit(done); });
  }
  prepared_statement prepare(const query& statement) override {
    return await<prepared_statement>([&](auto done) { db_.async_prepare(statement, done); });
  }
  connection_state state() override {
    while (step()) {
    }
    return db_.state();
  }

 private:
  bool step() {
    io_.restart();
    try {
      if (io_.run_one_for(std::chrono::seconds{60}) != 0) return true;
    } catch (const std::bad_alloc&) {
      throw loop_out_of_memory{};
    }
    if (io_.stopped()) return false;
    throw std::logic_error{"the loop is stuck"};
  }

  template <class T = std::monostate, class Initiate>
  T await(Initiate initiate) {
    const auto outcome = std::make_shared<std::optional<std::pair<std::exception_ptr, T>>>();
    initiate([outcome](std::exception_ptr failure, T value = {}) {
      outcome->emplace(std::move(failure), std::move(value));
    });
    while (!*outcome) {
      if (!step()) throw std::logic_error{"the operation never completed"};
    }
    if ((*outcome)->first) std::rethrow_exception((*outcome)->first);
    return std::move((*outcome)->second);
  }

  boost::asio::io_context io_;
  async_connection db_{io_.get_executor()};
};

}  // namespace

std::string driver::lines(const query& statement, mode way) {
  std::string text;
  read(way, statement, [&](row_view row) { text += copy_line(row); });
  return text;
}

std::unique_ptr<driver> make_driver(api kind, const std::string& conninfo,
                                    const connection_options& options) {
  if (kind == api::blocking) return std::make_unique<blocking_driver>(conninfo, options);
  return std::make_unique<asio_driver>(conninfo, options);
}

}  // namespace pgflume::test
