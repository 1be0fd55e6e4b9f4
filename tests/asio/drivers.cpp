#include "asio/drivers.hpp"

#include "asio/operations.hpp"

namespace pgflume::test {
namespace {

class blocking_driver final : public driver {
 public:
  blocking_driver(connection& db, std::shared_ptr<void> owner)
      : owner_(std::move(owner)), db_(db) {}

  summary execute(const query& statement) override { return db_.execute(statement); }
  summary script(const query& statements) override { return db_.execute_script(statements); }
  summary execute_many(const query& statement, const std::vector<int>& sets) override {
    return db_.execute_many(statement, sets);
  }
  void read(mode way, const query& statement, const row_callback& on_row) override {
    if (way == mode::fetch) {
      for (const row_view view : db_.fetch(statement)) on_row(view);
    } else if (way == mode::rows) {
      for (const row& owned : db_.rows(statement)) on_row(owned.view());
    } else if (way == mode::stream) {
      for (const row_view view : db_.stream(statement)) on_row(view);
    } else {
      db_.for_each(statement, on_row);
    }
  }
  std::vector<typed_row> read_typed(mode way, const query& statement) override {
    if (way == mode::fetch) return db_.fetch<typed_row>(statement);
    std::vector<typed_row> all;
    if (way == mode::for_each) {
      db_.for_each(statement, [&](const typed_row& typed) { all.push_back(typed); });
    } else {
      for (const typed_row& typed : db_.rows<typed_row>(statement)) all.push_back(typed);
    }
    return all;
  }
  std::vector<result> fetch_script(const query& statements) override {
    return db_.fetch_script(statements);
  }
  std::vector<result> pipeline(const std::vector<query>& statements) override {
    return db_.pipeline(statements);
  }
  summary returning(const query& statement, const std::vector<int>& sets,
                    const std::function<void(const typed_row&)>& on_row) override {
    return db_.execute_many<typed_row>(statement, sets, on_row);
  }
  std::optional<int> fetch_optional(const query& statement) override {
    return db_.fetch_optional<int>(statement);
  }
  std::optional<std::uint64_t> fetch_into(const query& statement, byte_sink& sink) override {
    return db_.fetch_into(statement, sink);
  }
  row_puller cursor(const query& statement) override {
    const auto rows = std::make_shared<cursor_range<typed_row>>(db_.cursor<typed_row>(statement));
    return [rows, position = std::optional<cursor_range<typed_row>::iterator>{}]() mutable {
      position = position ? ++*position : rows->begin();
      return *position == rows->end() ? std::nullopt : std::optional{**position};
    };
  }
  std::string transact(const query& statement, const transact_options& options,
                       const std::function<void()>& on_run) override {
    const auto work = [&] {
      on_run();
      return text(statement);
    };
    return pgflume::transact(db_, work, options);
  }
  void on_query(query_handler handler) override { db_.on_query(std::move(handler)); }
  std::string text(const query& statement) override {
    return db_.fetch_value<std::string>(statement);
  }
  void on_query_start(query_start_handler handler) override {
    db_.on_query_start(std::move(handler));
  }
  void cancel() override { db_.cancel(); }
  void peek(const query& statement) override {
    auto rows = db_.stream(statement);
    rows.begin();
  }
  summary leave(const query& statement) override { return db_.stream(statement).close(); }
  prepared_statement prepare(const query& statement) override { return db_.prepare(statement); }
  guard begin() override {
    auto work = std::make_shared<transaction>(db_);
    const auto nest = [work] {
      auto inner = std::make_shared<savepoint>(*work);
      return guard{[inner] { inner->release(); }, [inner] { inner->rollback(); }};
    };
    return {[work] { work->commit(); }, [work] { work->rollback(); }, nest};
  }
  std::optional<notification> notified(std::chrono::milliseconds limit) override {
    return db_.wait_for_notification(limit);
  }
  void on_notice(notice_handler handler) override { db_.on_notice(std::move(handler)); }
  std::optional<std::string> setting(const std::string& name) override {
    return db_.reported_setting(name);
  }
  connection_state state() override { return db_.state(); }

 private:
  std::shared_ptr<void> owner_;
  connection& db_;
};

asio::awaitable<std::string> text_after(const std::function<void()>& first, async_connection& db,
                                        const query& statement) {
  first();
  co_return co_await db.async_fetch_value<std::string>(statement, asio::use_awaitable);
}

class asio_driver final : public driver {
 public:
  asio_driver(asio::io_context& loop, async_connection& link, std::shared_ptr<void> owner)
      : owner_(std::move(owner)), io(loop), db(link) {}

  summary execute(const query& statement) override {
    return await(io, test::execute(db, statement));
  }
  summary script(const query& statements) override {
    return run<summary>([&](auto done) { db.async_execute_script(statements, done); });
  }
  summary execute_many(const query& statement, const std::vector<int>& sets) override {
    return await(io, test::execute_many(db, statement, sets));
  }
  void read(mode way, const query& statement, const row_callback& on_row) override {
    if (way == mode::fetch) {
      const auto all = run<result>([&](auto done) { db.async_fetch(statement, done); });
      for (const row_view view : all) on_row(view);
    } else if (way == mode::rows) {
      pull(run<async_range<row>>([&](auto done) { db.async_rows(statement, done); }),
           [&](const row& owned) { on_row(owned.view()); });
    } else if (way == mode::stream) {
      pull(await(io, stream(db, statement)), on_row);
    } else {
      await(io, for_each(db, statement, on_row));
    }
  }
  std::vector<typed_row> read_typed(mode way, const query& statement) override {
    std::vector<typed_row> all;
    const auto keep = [&](const typed_row& typed) { all.push_back(typed); };
    if (way == mode::fetch) {
      all = run<decltype(all)>([&](auto done) { db.async_fetch<typed_row>(statement, done); });
    } else if (way == mode::for_each) {
      run<summary>([&](auto done) { db.async_for_each(statement, keep, done); });
    } else {
      const auto open = [&](auto done) { db.async_rows<typed_row>(statement, done); };
      pull(run<async_range<typed_row>>(open), keep);
    }
    return all;
  }
  std::vector<result> fetch_script(const query& statements) override {
    return run<std::vector<result>>([&](auto done) { db.async_fetch_script(statements, done); });
  }
  std::vector<result> pipeline(const std::vector<query>& statements) override {
    return run<std::vector<result>>([&](auto done) { db.async_pipeline(statements, done); });
  }
  summary returning(const query& statement, const std::vector<int>& sets,
                    const std::function<void(const typed_row&)>& on_row) override {
    return run<summary>(
        [&](auto done) { db.async_execute_many<typed_row>(statement, sets, on_row, done); });
  }
  std::optional<int> fetch_optional(const query& statement) override {
    return run<std::optional<int>>(
        [&](auto done) { db.async_fetch_optional<int>(statement, done); });
  }
  std::optional<std::uint64_t> fetch_into(const query& statement, byte_sink& sink) override {
    return run<std::optional<std::uint64_t>>(
        [&](auto done) { db.async_fetch_into(statement, sink, done); });
  }
  row_puller cursor(const query& statement) override {
    using batch = row_batch_view<typed_row>;
    const auto rows =
        std::make_shared<async_cursor_range<typed_row>>(run<async_cursor_range<typed_row>>(
            [&](auto done) { db.async_cursor<typed_row>(statement, done); }));
    return [this, rows, held = batch{}, position = batch::iterator{}]() mutable {
      if (position == held.end()) {
        held = run<batch>([&](auto done) { rows->async_next(done); });
        position = held.begin();
      }
      return held ? std::optional{*position++} : std::nullopt;
    };
  }
  std::string transact(const query& statement, const transact_options& options,
                       const std::function<void()>& on_run) override {
    const auto work = [&] { return text_after(on_run, db, statement); };
    return run<std::string>([&](auto done) { async_transact(db, work, options, done); });
  }
  void on_query(query_handler handler) override { db.on_query(std::move(handler)); }
  std::string text(const query& statement) override { return await(io, fetch_text(db, statement)); }
  void on_query_start(query_start_handler handler) override {
    db.on_query_start(std::move(handler));
  }
  void cancel() override { db.cancel(); }
  void peek(const query& statement) override {
    view_range rows = await(io, stream(db, statement));
    await(io, next(rows));
  }
  summary leave(const query& statement) override {
    view_range rows = await(io, stream(db, statement));
    return run<summary>([&](auto done) { rows.async_close(done); });
  }
  prepared_statement prepare(const query& statement) override {
    return run<prepared_statement>([&](auto done) { db.async_prepare(statement, done); });
  }
  guard begin() override {
    auto work = std::make_shared<async_transaction>(await(io, test::begin(db)));
    const auto nest = [this, work] {
      auto inner = std::make_shared<async_savepoint>(
          run<async_savepoint>([&](auto done) { work->async_begin_savepoint(done); }));
      return guard{[this, inner] { run([&](auto done) { inner->async_release(done); }); },
                   [this, inner] { run([&](auto done) { inner->async_rollback(done); }); }};
    };
    return {[this, work] { await(io, commit(*work)); },
            [this, work] { run([&](auto done) { work->async_rollback(done); }); }, nest};
  }
  std::optional<notification> notified(std::chrono::milliseconds limit) override {
    return run<std::optional<notification>>(
        [&](auto done) { db.async_wait_for_notification(limit, done); });
  }
  void on_notice(notice_handler handler) override { db.on_notice(std::move(handler)); }
  std::optional<std::string> setting(const std::string& name) override {
    return db.reported_setting(name);
  }
  connection_state state() override {
    io.restart();
    io.run();  // Lets what was dropped be cleaned up.
    return db.state();
  }

 private:
  template <class T = nothing, class Initiate>
  T run(Initiate initiate) {
    return await(io, started<T>(initiate));
  }

  template <class Row, class Callback>
  void pull(async_range<Row> rows, const Callback& on_row) {
    while (const auto batch = run<row_batch_view<Row>>([&](auto done) { rows.async_next(done); })) {
      for (const Row& each : batch) on_row(each);
    }
  }

  std::shared_ptr<void> owner_;
  asio::io_context& io;
  async_connection& db;
};

class blocking_pool_driver final : public pool_driver {
 public:
  blocking_pool_driver(const std::string& conninfo, const pool_options& options)
      : pool_(conninfo, options) {}

  std::unique_ptr<driver> acquire(std::optional<std::chrono::milliseconds> limit) override {
    const auto lease = std::make_shared<leased_connection>(pool_.acquire(limit));
    return std::make_unique<blocking_driver>(**lease, lease);
  }
  pool_counters counters() override { return pool_.counters(); }
  std::string transact(const std::function<query()>& next,
                       const transact_options& options) override {
    const auto work = [&](connection& db) { return db.fetch_value<std::string>(next()); };
    return pgflume::transact(pool_, work, options);
  }

 private:
  blocking_pool pool_;
};

class asio_pool_driver final : public pool_driver {
 public:
  asio_pool_driver(const std::string& conninfo, const pool_options& options)
      : pool_(io_.get_executor(), conninfo, options) {}

  std::unique_ptr<driver> acquire(std::optional<std::chrono::milliseconds> limit) override {
    const auto lease = std::make_shared<pooled_connection>(await(
        io_, started<pooled_connection>([&](auto done) { pool_.async_acquire(limit, done); })));
    return std::make_unique<asio_driver>(io_, **lease, lease);
  }
  pool_counters counters() override { return pool_.counters(); }
  std::string transact(const std::function<query()>& next,
                       const transact_options& options) override {
    const std::function<void()> no_step = [] {};
    query statement{""};
    const auto work = [&](async_connection& db) {
      statement = next();
      return text_after(no_step, db, statement);
    };
    return await(
        io_, started<std::string>([&](auto done) { async_transact(pool_, work, options, done); }));
  }

 private:
  asio::io_context io_;
  connection_pool pool_;
};

}  // namespace

std::unique_ptr<driver> make_driver(api kind, const std::string& conninfo,
                                    const connection_options& options) {
  if (kind == api::blocking) {
    const auto db = std::make_shared<connection>(conninfo, options);
    return std::make_unique<blocking_driver>(*db, db);
  }
  const auto made = std::make_shared<client>(conninfo, options);
  return std::make_unique<asio_driver>(made->io, made->db, made);
}

std::unique_ptr<pool_driver> make_pool(api kind, const std::string& conninfo,
                                       const pool_options& options) {
  if (kind == api::blocking) return std::make_unique<blocking_pool_driver>(conninfo, options);
  return std::make_unique<asio_pool_driver>(conninfo, options);
}

}  // namespace pgflume::test
