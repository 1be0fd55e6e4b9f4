// Reads results on an Asio loop, through pgflume's public API.

#include <pgflume/asio.hpp>

#include "event_loop.hpp"
#include "touch.hpp"

namespace {

void rethrow(const std::exception_ptr& failure) {
  if (failure) std::rethrow_exception(failure);
}

template <class Digest>
class stream {
 public:
  stream(boost::asio::io_context& loop, const bench::job& work)
      : db_(loop.get_executor()), query_(work.sql) {
    if (work.mode != "for_each") bench::reject_mode(work);
    db_.async_connect(work.conninfo, [](const std::exception_ptr& failure) { rethrow(failure); });
  }

  void start(Digest& digest, std::size_t& running) {
    db_.async_for_each(
        query_, [&digest](pgflume::row_view row) { bench::touch(row, digest); },
        [&running](const std::exception_ptr& failure, const pgflume::summary& /*end*/) {
          rethrow(failure);
          --running;
        });
  }

 private:
  pgflume::async_connection db_;
  pgflume::query query_;
};

}  // namespace

int main(int argc, char** argv) {
  return bench::client_main(argc, argv, bench::run_streams<stream>);
}
