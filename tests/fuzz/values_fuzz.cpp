// Every decoder of a value. An input is eight bytes (the type, its modifier, the wire format, a
// choice of options), and then the value.
#include "fuzz/fuzz.hpp"
#include "fuzz/sample.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace pgflume::fuzz;
  std::string_view input = as_text(data, size);
  const sample value{take_number(input, 2), static_cast<std::int32_t>(take_number(input, 4)),
                     static_cast<pgflume::wire_format>(take_number(input) & 1), take_number(input),
                     input};
  check_codecs(value);
  check_encoders(value);
  check_arrow(value);
  return 0;
}
