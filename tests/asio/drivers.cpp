#include "asio/drivers.hpp"

#include "asio/operations.hpp"

namespace pgflume::test {
namespace {

class blocking_driver final : public driver {
 public:
  explicit blocking_driver(const std::string& conninfo) : db_(conninfo) {}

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
  std::string text(const query& statement) override {
    return db_.fetch_value<std::string>(statement);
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
  connection db_;
};

class asio_driver final : public driver, client {
 public:
  explicit asio_driver(const std::string& conninfo) : client(conninfo) {}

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
  std::string text(const query& statement) override { return client::text(statement); }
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
};

}  // namespace

std::unique_ptr<driver> make_driver(api kind, const std::string& conninfo) {
  if (kind == api::blocking) return std::make_unique<blocking_driver>(conninfo);
  return std::make_unique<asio_driver>(conninfo);
}

}  // namespace pgflume::test
