// Every decoder of a value. An input is eight bytes (the type, its modifier, the wire format, a
// choice of options), and then the value.
// Sources: tests/fuzz/values_[!f]*.cpp lib/base/*.cpp lib/codec/*.cpp lib/format/arrow/*.cpp
// Sources: lib/format/{binary_*,encoder,json*,line_style,render*,text_encoder,*_escaper}.cpp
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
