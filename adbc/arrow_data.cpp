#include "arrow_data.hpp"

#include <cerrno>

#include <pgflume/arrow.hpp>

#include "failure.hpp"

namespace pgflume::adbc {
namespace {

constexpr int deepest_schema = 200;

held_schema copy_of(const ArrowSchema& original, const std::shared_ptr<const void>& owner,
                    int depth) {
  if (depth > deepest_schema) throw failure{ADBC_STATUS_INVALID_ARGUMENT, "the schema is too deep"};
  node_parts<ArrowSchema> parts{owner};
  for (std::int64_t at = 0; at < original.n_children; ++at)
    parts.children.push_back(copy_of(*original.children[at], owner, depth + 1));
  if (original.dictionary != nullptr)
    parts.dictionary = copy_of(*original.dictionary, owner, depth + 1);
  return make_node(original, std::move(parts));
}

struct one_batch {
  schema_source schema;
  held_array batch;
};

one_batch& batch_in(ArrowArrayStream* stream) {
  return *static_cast<one_batch*>(stream->private_data);
}

}  // namespace

held_schema schema_source::copy() const { return copy_of(*schema_->get(), schema_, 0); }

void throw_failure_of(held_stream& stream) {
  if (const std::exception_ptr own = failure_of(*stream.get())) std::rethrow_exception(own);
  const char* const words = stream->get_last_error(stream.get());
  throw failure{ADBC_STATUS_INVALID_DATA,
                std::string{"the bound stream failed: "} + (words != nullptr ? words : "")};
}

held_schema schema_of(held_stream& stream) {
  held_schema schema;
  if (stream->get_schema(stream.get(), schema.get()) != 0) throw_failure_of(stream);
  return schema;
}

held_stream stream_of(held_schema schema, held_array batch) {
  return held_stream{
      ArrowArrayStream{[](ArrowArrayStream* stream, ArrowSchema* out) noexcept {
                         try {
                           *out = batch_in(stream).schema.copy().hand_over();
                           return 0;
                         } catch (const failure&) {
                           return EINVAL;
                         } catch (const std::bad_alloc&) {
                           return ENOMEM;
                         }
                       },
                       [](ArrowArrayStream* stream, ArrowArray* out) noexcept {
                         *out = batch_in(stream).batch.hand_over();
                         return 0;
                       },
                       [](ArrowArrayStream* /*stream*/) noexcept -> const char* { return nullptr; },
                       [](ArrowArrayStream* stream) noexcept {
                         delete &batch_in(stream);
                         stream->release = nullptr;
                       },
                       new one_batch{schema_source{std::move(schema)}, std::move(batch)}}};
}

}  // namespace pgflume::adbc
