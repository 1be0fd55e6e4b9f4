// Lists to arrays and to pgvector's `vector`, and structs to composites.
#include <algorithm>
#include <optional>

#include "format/read/arrow/value_plan.hpp"
#include "format/read/text_encoding.hpp"

namespace pgflume::format::arrow {
namespace {

using tree_kind = types::type_tree::kind;

// The parts of a type with no binary form are not known, and are left to the server.
plan_target part_of(const plan_target& whole, std::size_t index) {
  static const types::type_tree any_text{.scalar = detail::oids::text};
  return {whole.tree.parts.empty() ? any_text : whole.tree.parts[index], whole.shape.parts[index],
          whole.options, whole.money_scale};
}

// The rest is converted even after a part has declined, since it may hold a value to refuse.
bool append_part(const value_plan* plan, const std::optional<source_value>& part,
                 types::string_tail& out) {
  if (part && !part->is_null()) return plan->append_binary(*part, out);
  out.append_word(-1);
  return true;
}

void append_quoted_part(const value_plan& plan, const source_value& part, std::string& out) {
  std::string text;
  plan.append_text(part, text);
  append_quoted(text, out);
  check_value_size(out.size());
}

class array_plan final : public value_plan {
 public:
  array_plan(const source_type& source, const plan_target& target)
      : is_binary_(target.tree.shape == tree_kind::array), delimiter_(target.shape.delimiter) {
    const plan_target element = part_of(target, 0);
    const bool takes_lists =
        element.tree.shape == tree_kind::embedding ||
        (element.shape.kind != type_shape::scalar && element.shape.kind != type_shape::composite);
    const source_type* inner = &source.children[0].plain();
    for (; !takes_lists && inner->kind == source_type::list; ++dimensions_)
      inner = &inner->children[0].plain();
    if (dimensions_ > types::most_dimensions)
      throw type_error{"but an array has at most 6 dimensions"};
    element_type_ = element.tree.declared;
    element_ = make_plan(*inner, element);
  }

  bool append_binary(const source_value& value, types::string_tail& out) const override {
    const extents sizes = measure(value);
    const bool is_empty = sizes[dimensions_ - 1] == 0;
    const std::size_t start = out.size();
    out.append_word(0);
    out.append_word(is_empty ? 0 : dimensions_);
    out.append_word(0);  // The server does not go by this flag for NULLs.
    out.append_word(element_type_);
    for (std::size_t at = 0; !is_empty && at < dimensions_; ++at) {
      out.append_word(sizes[at]);
      out.append_word(1);
    }
    bool is_whole = is_binary_;
    walk(
        value, sizes, 0, [](char /*mark*/) {},
        [&](const source_value& each) {
          is_whole &= append_part(element_.get(), each, out);
          check_value_size(out.size() - start);
        });
    out.set_word(start, out.size() - start - 4);
    return is_whole;
  }

  void append_text(const source_value& value, std::string& out) const override {
    walk(
        value, measure(value), 0, [&](char mark) { out += mark; },
        [&](const source_value& each) {
          each.is_null() ? static_cast<void>(out += "NULL")
                         : append_quoted_part(*element_, each, out);
          check_value_size(out.size());
        });
  }

 private:
  using extents = std::array<std::int64_t, types::most_dimensions>;

  extents measure(source_value list) const {
    extents sizes{};
    for (std::size_t depth = 0;; ++depth) {
      if (list.is_null()) refuse_shape();
      const element_range all = list.elements();
      sizes[depth] = std::max<std::int64_t>(all.count, 0);
      if (all.count <= 0 && depth > 0) refuse_shape();
      if (all.count <= 0 || depth + 1 == dimensions_) return sizes;
      list = list.element(all.first);
    }
  }

  template <class Mark, class Visit>
  void walk(const source_value& list, const extents& sizes, std::size_t depth, const Mark& mark,
            const Visit& visit) const {
    if (list.is_null() || list.elements().count != sizes[depth]) refuse_shape();
    const element_range all = list.elements();
    mark('{');
    for (std::int64_t at = 0; at < all.count; ++at) {
      if (at != 0) mark(delimiter_);
      const source_value each = list.element(all.first + at);
      depth + 1 == dimensions_ ? visit(each) : walk(each, sizes, depth + 1, mark, visit);
    }
    mark('}');
  }

  [[noreturn]] static void refuse_shape() {
    throw value_error{
        "has inner lists that are empty, NULL or of different lengths, which no array can hold"};
  }

  bool is_binary_;
  char delimiter_;
  std::size_t dimensions_ = 1;
  oid element_type_ = 0;
  owned_plan element_;
};

class embedding_plan final : public value_plan {
 public:
  explicit embedding_plan(owned_plan real) : real_(std::move(real)) {}

  bool append_binary(const source_value& value, types::string_tail& out) const override {
    const element_range all = elements_of(value);
    out.append_word(4 + 4 * all.count);
    out.append_word(all.count << 16);
    for (std::int64_t at = 0; at < all.count; ++at) {
      // A coordinate has no length before it.
      const std::size_t start = out.size();
      real_->append_binary(coordinate(value, all.first + at), out);
      std::copy_n(out.at(start + 4), 4, out.at(start));
      out.cut_to(start + 4);
    }
    return true;
  }

  void append_text(const source_value& value, std::string& out) const override {
    const element_range all = elements_of(value);
    for (std::int64_t at = 0; at < all.count; ++at) {
      real_->append_text(coordinate(value, all.first + at), out += at == 0 ? '[' : ',');
    }
    out += ']';
  }

 private:
  static element_range elements_of(const source_value& value) {
    const element_range all = value.elements();
    if (all.count > 0 && std::cmp_less_equal(all.count, types::longest_embedding)) return all;
    throw value_error{"does not have the 1 to 16,000 numbers of a vector"};
  }

  static source_value coordinate(const source_value& list, std::int64_t index) {
    const source_value each = list.element(index);
    if (each.is_null()) throw value_error{"has a NULL, which a vector cannot hold"};
    return each;
  }

  owned_plan real_;
};

class composite_plan final : public value_plan {
 public:
  composite_plan(const source_type& source, const plan_target& target)
      : is_binary_(target.tree.shape == tree_kind::composite),
        attributes_(target.shape.parts.size()) {
    const std::vector<type_shape>& parts = target.shape.parts;
    for (std::size_t at = 0; at < parts.size(); ++at)
      attributes_[at].type = part_of(target, at).tree.declared;
    for (std::size_t member = 0; member < source.children.size(); ++member) {
      const std::string& name = source.children[member].name;
      const auto at = static_cast<std::size_t>(std::ranges::find(parts, name, &type_shape::name) -
                                               parts.begin());
      if (at == parts.size() || attributes_[at].plan)
        throw type_error{"whose member " + shown(name) + " has no attribute of its own"};
      attributes_[at].member = member;
      attributes_[at].plan = make_plan(source.children[member], part_of(target, at));
    }
  }

  bool append_binary(const source_value& value, types::string_tail& out) const override {
    const std::size_t start = out.size();
    out.append_word(0);
    out.append_word(attributes_.size());
    bool is_whole = is_binary_;
    for (const attribute& each : attributes_) {
      out.append_word(each.type);
      is_whole &=
          append_part(each.plan.get(),
                      each.plan ? std::optional{value.member(each.member)} : std::nullopt, out);
      check_value_size(out.size() - start);
    }
    out.set_word(start, out.size() - start - 4);
    return is_whole;
  }

  void append_text(const source_value& value, std::string& out) const override {
    out += '(';
    for (const attribute& each : attributes_) {
      if (&each != attributes_.data()) out += ',';
      if (!each.plan || value.member(each.member).is_null()) continue;
      append_quoted_part(*each.plan, value.member(each.member), out);
    }
    out += ')';
  }

 private:
  struct attribute {
    oid type = 0;
    std::size_t member = 0;
    /// Null if the struct lacks it.
    owned_plan plan;
  };

  bool is_binary_;
  std::vector<attribute> attributes_;
};

}  // namespace

owned_plan make_nested_plan(const source_type& source, const plan_target& target) {
  if (source.kind == source_type::record) {
    if (target.shape.kind != type_shape::composite) return nullptr;
    return std::make_unique<composite_plan>(source, target);
  }
  if (source.kind != source_type::list) return nullptr;
  if (target.shape.kind == type_shape::array) return std::make_unique<array_plan>(source, target);
  const source_type& number = source.children[0].plain();
  if (target.tree.shape != tree_kind::embedding || !number.is_number()) return nullptr;
  return std::make_unique<embedding_plan>(
      make_number_plan(number, {target.tree.parts[0], target.shape, target.options}));
}

}  // namespace pgflume::format::arrow
