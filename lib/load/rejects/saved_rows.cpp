#include "load/rejects/saved_rows.hpp"

#include <fcntl.h>

#include <cstdlib>

#include <pgflume/error.hpp>

#include "load/merge/absences.hpp"

namespace pgflume::transfer {

saved_rows::saved_rows() {
  const char* const chosen = std::getenv("TMPDIR");
  directory_ = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string name = directory_ + "/pgflume-XXXXXX";
  file_ = file_descriptor{::mkostemp(name.data(), O_CLOEXEC)};
  if (!file_.is_open()) fail();
  ::unlink(name.c_str());
}

void saved_rows::fail() const {
  const std::error_code code{errno, std::generic_category()};
  throw file_error{"cannot keep the rows in a temporary file in \"" + directory_ + '"', code};
}

void saved_rows::add(const recent_records& recent, std::uint64_t first, std::uint64_t end) {
  while (first < end) {
    const record_place from = recent[first];
    const std::size_t last = std::min<std::uint64_t>(from.owner->size(), from.index + end - first);
    const open_input& input = from.input();
    rows_.clear();
    if (input.is_binary()) {
      input.encoder.append_binary(from.owner->batch, from.index, last, rows_);
    } else {
      input.encoder.append_text(from.owner->batch, from.index, last, rows_);
    }
    if (runs_.empty() || !runs_.back().input->is_like(input) ||
        (may_have_absences(input.layout) && !runs_.back().has_marks)) {
      runs_.push_back({from.owner->input, 0, may_have_absences(input.layout)});
    }
    if (runs_.back().has_marks) {
      rows_ = with_marks(rows_, wire_format::text, from.owner->batch, from.index);
    }
    runs_.back().size += rows_.size();
    for (std::string_view rest = rows_; !rest.empty();) {
      const ssize_t written = ::write(file_.number(), rest.data(), rest.size());
      if (written < 0) fail();
      rest.remove_prefix(static_cast<std::size_t>(written));
    }
    first += last - from.index;
  }
}

row_tally saved_rows::send(copy_destination& to, const std::function<void()>& check) {
  if (::lseek(file_.number(), 0, SEEK_SET) < 0) fail();
  rows_.resize(std::size_t{64} << 10);
  row_tally stored;
  for (const run& each : runs_) {
    const bool drops_marks = each.has_marks && !to.takes_marks(*each.input);
    mark_remover marks;
    running_copy copy{to, *each.input,
                      each.input->is_binary() ? wire_format::binary : wire_format::text};
    for (std::uint64_t left = each.size; left > 0;) {
      check();
      const ssize_t got =
          ::read(file_.number(), rows_.data(), std::min<std::uint64_t>(left, rows_.size()));
      if (got <= 0) fail();
      const std::span<char> some{rows_.data(), static_cast<std::size_t>(got)};
      copy.send(drops_marks ? marks.remove(some) : std::string_view{some.data(), some.size()});
      left -= static_cast<std::uint64_t>(got);
    }
    stored += copy.finish();
  }
  return stored;
}

}  // namespace pgflume::transfer
