// COPY text from recorded rows, byte by byte and on each instruction set that the CPU has.

#include <benchmark/benchmark.h>
#include <hwy/targets.h>

#include <cstdint>
#include <string>
#include <vector>

#include "format/write/text_escaper.hpp"
#include "recording.hpp"

namespace bench {
namespace {

namespace format = pgflume::format;

struct discarding_sink : pgflume::byte_sink {
  void write(std::string_view bytes) override { benchmark::DoNotOptimize(bytes.data()); }
};

void escape(benchmark::State& state, const recording* input, format::text_escaper escaper) {
  discarding_sink sink;
  const auto encoder = format::make_text_encoder(sink, {}, escaper);
  for ([[maybe_unused]] auto iteration : state) {
    for (const pgflume::batch_view batch : input->batches()) {
      encoder->write({pgflume::detail::access::message(batch), batch.size_bytes()}, 0);
      encoder->flush();
    }
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(input->bytes().size()));
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(input->rows()));
}

std::vector<format::text_escaper> escapers_of_this_cpu() {
  std::vector<format::text_escaper> escapers{format::scalar_escaper("UTF8")};
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    if (target == HWY_SCALAR || target == HWY_EMU128) continue;  // The scalar one again.
    hwy::SetSupportedTargetsForTest(target);
    escapers.push_back(format::vector_escaper());
  }
  hwy::SetSupportedTargetsForTest(0);
  return escapers;
}

}  // namespace

void register_benchmarks(const recording& input) {
  for (const format::text_escaper& escaper : escapers_of_this_cpu()) {
    const std::string label = "escape/" + input.name() + '/' + escaper.name;
    benchmark::RegisterBenchmark(label.c_str(), escape, &input, escaper);
  }
}

}  // namespace bench
