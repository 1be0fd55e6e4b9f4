#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/transaction.hpp>

#include "export/exact_settings.hpp"
#include "export/query_reader.hpp"
#include "jobs/lock_watch.hpp"

namespace pgflume::exporter {

/// The export of one statement, in the caller's transaction, one of its own, or none. The
/// `exact_settings` hold while it lasts.
class query_job {
 public:
  /// Begins and plans. The connection, the options and the job must outlive it.
  query_job(connection& db, query statement, const export_format& format,
            const export_options& options, detail::job_state& job);

  const export_plan& plan() const noexcept { return *plan_; }
  void read(row_consumer& consumer, jobs::work_meter& meter) {
    read_query(db_, statement_, *plan_, consumer, meter,
               {db_.state() == connection_state::idle ? nullptr : &ending_,
                settings_.is_callers_transaction});
  }
  /// After the last row. It speaks only of a transaction of its own.
  bool has_uncommitted_writes() const { return own_ && ending_.may_have_written(); }
  /// After the last row. Without this, a transaction of its own is rolled back.
  void commit();

 private:
  /// Takes the export's settings out of the transaction again, if that is the caller's.
  struct scoped_settings : exact_settings {
    explicit scoped_settings(connection& on) : db(on) {}
    ~scoped_settings();
    void undo();

    connection& db;
    bool is_callers_transaction = db.state() == connection_state::in_transaction;
  };

  void set_up_exactly(const export_options& options);
  described_query describe(std::vector<query> first, bool begins);

  connection& db_;
  query statement_;
  detail::job_state& job_;
  detail::job_state::cancel_scope cancellable_;
  jobs::lock_watch locks_;
  bool imports_;
  export_ending ending_{db_};
  std::optional<transaction> own_;
  scoped_settings settings_{db_};
  std::unique_ptr<export_plan> plan_;
};

}  // namespace pgflume::exporter
