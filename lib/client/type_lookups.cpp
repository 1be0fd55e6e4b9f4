#include "client/type_lookups.hpp"

#include <algorithm>

#include <pgflume/types.hpp>

namespace pgflume::detail {
namespace {

using client::catalog_type;
using client::type_catalog;

query query_for_types(const std::vector<oid>& types, type_catalog::wording words) {
  return {type_catalog::sql("select 0 as place, pg_catalog.unnest($1::pg_catalog.oid[]) as type",
                            words),
          types};
}

std::string listed(const auto& names, auto name_of) {
  std::string list;
  for (const auto& each : names) list.append(list.empty() ? "" : ", ").append(name_of(each));
  return list;
}

}  // namespace

bool base_type_lookup::start(session::machine& protocol) const {
  std::vector<oid> unlisted = types_;
  std::erase_if(unlisted, [](oid type) { return type < types::first_unlisted_oid; });
  if (unlisted.empty()) return false;
  const query lookup = query_for_types(unlisted, type_catalog::wording::without_names);
  protocol.start({detail::purpose::read_rows, detail::access::state(lookup)});
  return true;
}

void base_type_lookup::take_rows(batch_view rows) {
  for (const row_view row : rows) catalog_.add(row);
}

std::vector<fixed_type> base_type_lookup::bases() const {
  std::vector<fixed_type> found;
  for (const oid type : types_) {
    const oid base = type < types::first_unlisted_oid ? 0 : catalog_.built_in_base_of(type);
    found.push_back(base == 0 ? fixed_type{type}
                              : fixed_type{base, catalog_.base_of(type).id == base});
  }
  return found;
}

std::optional<query> user_type_lookup::query_for(std::vector<oid> types) {
  constexpr std::size_t most_kept = 1000;
  if (known_ && known_->size() > most_kept) *this = {};
  std::erase_if(types, [this](oid type) {
    return type < oids::first_user_oid || unchanging_.contains(type);
  });
  if (types.empty()) return std::nullopt;
  asked_ = std::move(types);
  catalog_ = {};
  return query_for_types(asked_, type_catalog::wording::with_attribute_names);
}

void user_type_lookup::take_rows(batch_view rows) {
  for (const row_view row : rows) catalog_.add(row);
}

void user_type_lookup::finish() {
  auto grown = known_ ? std::make_shared<user_types>(*known_) : std::make_shared<user_types>();
  for (const oid asked : asked_) {
    for (const oid type : catalog_.all_in(asked)) {
      const catalog_type& base = catalog_.base_of(type);
      if (base.id != 0) grown->add(type, base);
    }
  }
  known_ = std::move(grown);
  const auto may_change = [](const catalog_type& type) {
    return type.id == 0 || type.shape == catalog_type::kind::composite;
  };
  for (const oid asked : asked_) {
    if (!catalog_.holds(asked, may_change)) unchanging_.insert(asked);
  }
}

void user_type_lookup::check_names(const named_composite& parameter, oid type) const {
  const catalog_type* found = known_ ? known_->find(type) : nullptr;
  if (found != nullptr && found->shape == catalog_type::kind::array)
    found = known_->find(found->parts[0].type);
  if (found == nullptr || found->shape != catalog_type::kind::composite ||
      std::ranges::equal(parameter.names, found->parts, {}, {}, &catalog_type::part::name)) {
    return;
  }
  throw type_error{"cannot send parameter $" + std::to_string(parameter.position + 1) +
                   ": the struct has (" + listed(parameter.names, [](auto name) { return name; }) +
                   ") and the composite type has (" +
                   listed(found->parts, [](const auto& part) { return part.name; }) +
                   "): send a tuple in the order of the type"};
}

}  // namespace pgflume::detail
