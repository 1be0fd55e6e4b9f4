// The reader on recorded bytes, with no socket: checking rows, walking them, and the whole machine.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <pgflume/connection_options.hpp>
#include <pgflume/detail/query_state.hpp>

#include "../clients/digest.hpp"
#include "../clients/touch.hpp"
#include "recording.hpp"
#include "session/machine.hpp"
#include "wire/row_scan.hpp"

namespace {

namespace session = pgflume::session;
using bench::recording;
using bench::touch;

const std::size_t size_limit = pgflume::connection_options{}.max_message_size;

// Each pass returns the number of rows that it saw.
using pass = std::uint64_t (*)(const recording&);

std::uint64_t check_rows(const recording& input) {
  std::uint64_t rows = 0;
  for (const pgflume::batch_view batch : input.batches()) {
    const std::string_view messages{pgflume::detail::access::message(batch), batch.size_bytes()};
    rows += pgflume::wire::scan_rows(messages, batch.columns().size(), size_limit).rows;
  }
  return rows;
}

std::uint64_t walk_fields(const recording& input) {
  bench::checksum sum;
  for (const pgflume::batch_view batch : input.batches()) {
    for (const pgflume::row_view row : batch) touch(row, sum);
  }
  benchmark::DoNotOptimize(sum);
  return sum.rows();
}

/// As `for_each` runs, with a copy in place of each read from the socket.
std::uint64_t run_machine(const recording& input) {
  session::machine machine{size_limit};
  const pgflume::detail::query_state query{};
  machine.start({session::purpose::read_rows, query});
  std::string_view unread = input.bytes();
  bench::checksum sum;
  for (session::action next; (next = machine.next()) != session::action::done;) {
    if (next == session::action::deliver) {
      for (const pgflume::row_view row : machine.batch()) touch(row, sum);
    } else if (next == session::action::transfer) {
      if (unread.empty()) return 0;
      const std::span<char> space = machine.input_space();
      const std::size_t size = unread.copy(space.data(), std::min(space.size(), bench::read_size));
      machine.received(size);
      unread.remove_prefix(size);
    }
  }
  benchmark::DoNotOptimize(sum);
  return sum.rows();
}

void add(const std::string& name, pass read, const recording& input) {
  const auto repeat = [read, &input](benchmark::State& state) {
    while (state.KeepRunning()) {
      if (read(input) != input.rows()) state.SkipWithError("not every row was seen");
    }
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(input.rows()));
    state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(input.bytes().size()));
  };
  benchmark::RegisterBenchmark((name + "/" + input.name()).c_str(), repeat);
}

}  // namespace

void bench::register_benchmarks(const recording& input) {
  add("check_rows", check_rows, input);
  add("walk_fields", walk_fields, input);
  add("run_machine", run_machine, input);
}
