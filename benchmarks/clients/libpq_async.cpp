// Reads results on an Asio loop with non-blocking libpq, in the way that libpq's manual describes.

#include <utility>  // Boost 1.81 forgets it.

#include <boost/asio/posix/stream_descriptor.hpp>

#include "event_loop.hpp"
#include "libpq.hpp"

namespace {

namespace libpq = bench::libpq;
using descriptor = boost::asio::posix::stream_descriptor;

int set_row_mode(PGconn* db, const bench::job& work) {
  if (work.mode == "single") return PQsetSingleRowMode(db);
#ifdef LIBPQ_HAS_CHUNK_MODE
  if (work.mode == "chunked") return PQsetChunkedRowsMode(db, libpq::rows_per_chunk);
#endif
  bench::reject_mode(work);
}

bool is_success(ExecStatusType status) {
#ifdef LIBPQ_HAS_CHUNK_MODE
  if (status == PGRES_TUPLES_CHUNK) return true;
#endif
  return status == PGRES_SINGLE_TUPLE || status == PGRES_TUPLES_OK;
}

template <class Digest>
class stream {
 public:
  stream(boost::asio::io_context& loop, const bench::job& work)
      : work_(work), db_(libpq::connect(work.conninfo)), socket_(loop, PQsocket(db())) {
    if (PQsetnonblocking(db(), 1) != 0) libpq::fail(db());
  }
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;
  ~stream() { socket_.release(); }

  void start(Digest& digest, std::size_t& running) {
    digest_ = &digest;
    running_ = &running;
    if (PQsendQuery(db(), work_.sql.c_str()) == 0 || set_row_mode(db(), work_) == 0)
      libpq::fail(db());
    flush();
  }

 private:
  PGconn* db() const noexcept { return db_.get(); }

  void flush() {
    const int unsent = PQflush(db());
    if (unsent < 0) libpq::fail(db());
    if (unsent == 0) return await_input();
    socket_.async_wait(descriptor::wait_write, [this](boost::system::error_code) { flush(); });
  }

  void await_input() {
    socket_.async_wait(descriptor::wait_read, [this](boost::system::error_code) { consume(); });
  }

  void consume() {
    if (PQconsumeInput(db()) == 0) libpq::fail(db());
    while (PQisBusy(db()) == 0) {
      const libpq::result part{PQgetResult(db())};
      if (!part) {
        --*running_;
        return;
      }
      if (!is_success(PQresultStatus(part.get()))) libpq::fail(db());
      libpq::visit_fields(part.get(), *digest_);
    }
    await_input();
  }

  const bench::job& work_;
  libpq::connection db_;
  descriptor socket_;
  Digest* digest_ = nullptr;
  std::size_t* running_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  return bench::client_main(argc, argv, bench::run_streams<stream>);
}
