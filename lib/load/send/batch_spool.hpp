// Keeps copies of batches together with the inputs that they came from.
#pragma once

#include <deque>

#include "load/send/input_batch.hpp"
#include "load/source/record_spool.hpp"

namespace pgflume::load {

inline std::shared_ptr<input_batch> batch_of(std::shared_ptr<const open_input> input,
                                             format::record_batch records) {
  return std::make_shared<input_batch>(input_batch{std::move(input), 0, std::move(records), {}});
}

/// Keeps records in a temporary file, and gives them back in order.
class batch_spool final : public batch_supply {
 public:
  void add(const input_batch& from, std::size_t first, std::size_t end) {
    records_.add(from.batch, first, end);
    inputs_.push_back(from.input);
  }

  std::shared_ptr<input_batch> take(const std::function<void()>& /*while_idle*/) override {
    if (inputs_.empty()) return nullptr;
    std::shared_ptr<input_batch> next = batch_of(inputs_.front(), records_.take());
    inputs_.pop_front();
    return next;
  }

 private:
  record_spool records_;
  std::deque<std::shared_ptr<const open_input>> inputs_;
};

}  // namespace pgflume::load
