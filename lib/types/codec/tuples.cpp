// Takes ranges, multiranges and composites apart. As text, they quote their parts alike.
#include <algorithm>

#include <pgflume/codecs/composite.hpp>
#include <pgflume/codecs/range.hpp>

#include "base/ascii.hpp"
#include "base/encodings.hpp"
#include "types/codec/user_types.hpp"
#include "types/containers/binary_parts.hpp"

namespace pgflume::detail {
namespace {

using types::catalog_type;
using part_bytes = std::optional<std::string>;

void require_form(bool condition) {
  if (!condition) throw value_error{"the range or the composite is malformed"};
}

// Up to one of `ends` outside quotes. Nothing at all is NULL, or no bound.
part_bytes take_text_part(std::string_view& text, std::string_view ends, const column& origin) {
  std::string part;
  const std::size_t end = types::read_part(text, 0, ends, part, pairing_of(origin.encoding()));
  require_form(end < text.size());
  text.remove_prefix(end);
  return end == 0 ? std::nullopt : part_bytes{std::move(part)};
}

part_bytes take_binary_part(types::binary_parts& in) {
  std::string_view field;
  require_form(in.take_field(field));
  return field.data() == nullptr ? std::nullopt : part_bytes{field};
}

range<std::string> take_text_range(std::string_view& text, const column& origin) {
  constexpr std::string_view empty = "empty";
  if (text.starts_with(empty)) {
    text.remove_prefix(empty.size());
    return {};
  }
  const bool includes_lower = ascii::take(text, '[');
  require_form(includes_lower || ascii::take(text, '('));
  part_bytes lower = take_text_part(text, ",", origin);
  text.remove_prefix(1);
  part_bytes upper = take_text_part(text, ")]", origin);
  const bool includes_upper = text.front() == ']';
  text.remove_prefix(1);
  return {std::move(lower), std::move(upper), includes_lower, includes_upper};
}

range<std::string> take_binary_range(std::string_view& bytes) {
  namespace flag = types::range_flag;
  types::binary_parts in{bytes};
  std::uint8_t flags = 0;
  require_form(in.take(flags));
  const auto take_bound = [&](unsigned lacks) -> part_bytes {
    if ((flags & (lacks | flag::empty)) != 0) return std::nullopt;
    part_bytes bound = take_binary_part(in);
    require_form(bound.has_value());
    return bound;
  };
  part_bytes lower = take_bound(flag::lacks_lower);
  part_bytes upper = take_bound(flag::lacks_upper);
  bytes = in.rest;
  if ((flags & flag::empty) != 0) return {};
  return {std::move(lower), std::move(upper), (flags & flag::includes_lower) != 0,
          (flags & flag::includes_upper) != 0};
}

std::vector<attribute> all_attributes(std::string_view bytes, const value_source& source) {
  std::vector<attribute> all;
  value_source part{0, source.format, source.origin};
  if (source.format == wire_format::text) {
    require_form(ascii::take(bytes, '('));
    do {
      all.push_back({part, take_text_part(bytes, ",)", *source.origin)});
    } while (ascii::take(bytes, ','));
    require_form(bytes == ")");
    return all;
  }
  types::binary_parts in{bytes};
  std::uint32_t count = 0;
  require_form(in.take(count));
  for (; count != 0; --count) {
    require_form(in.take(part.type) && part.type != 0);
    part.type = plain_type(part.type, source);
    all.push_back({part, take_binary_part(in)});
  }
  require_form(in.rest.empty());
  return all;
}

// Where each member's attribute is, among those that the catalog gave.
std::optional<std::vector<std::size_t>> places_in(const catalog_type& composite,
                                                  composite_shape shape) {
  const std::vector<catalog_type::part>& parts = composite.parts;
  if (composite.shape != catalog_type::kind::composite) return std::nullopt;
  if (shape.names.empty() && parts.size() != shape.members) return std::nullopt;
  std::vector<std::size_t> places(shape.members);
  for (std::size_t member = 0; member < shape.members; ++member) {
    places[member] = member;
    if (shape.names.empty()) continue;
    const auto found = std::ranges::find(parts, shape.names[member], &catalog_type::part::name);
    if (found == parts.end()) return std::nullopt;
    places[member] = static_cast<std::size_t>(found - parts.begin());
  }
  return places;
}

void require_attributes(std::size_t found, std::size_t wanted) {
  if (found == wanted) return;
  throw value_error{"the composite has " + std::to_string(found) + " fields, where " +
                    std::to_string(wanted) + " were expected"};
}

}  // namespace

range<std::string> take_range(std::string_view& bytes, const value_source& source) {
  return source.format == wire_format::text ? take_text_range(bytes, *source.origin)
                                            : take_binary_range(bytes);
}

std::vector<range<std::string>> split_multirange(std::string_view bytes,
                                                 const value_source& source) {
  std::vector<range<std::string>> all;
  if (source.format == wire_format::text) {
    if (bytes == "{}") return all;
    require_form(ascii::take(bytes, '{'));
    do {
      all.push_back(take_text_range(bytes, *source.origin));
    } while (ascii::take(bytes, ','));
    require_form(bytes == "}");
    return all;
  }
  types::binary_parts in{bytes};
  std::uint32_t count = 0;
  require_form(in.take(count));
  for (; count != 0; --count) {
    std::string_view field;
    require_form(in.take_field(field));
    all.push_back(take_binary_range(field));
    require_form(field.empty());
  }
  require_form(in.rest.empty());
  return all;
}

std::optional<std::vector<attribute>> attributes_of(const value_source& source,
                                                    composite_shape shape) {
  std::vector<attribute> found(shape.members, attribute{{0, source.format, source.origin}});
  const catalog_type* const composite = entry_of(source);
  if (composite == nullptr) {
    // A type that was not looked up has names, but they are not known.
    const bool goes_by_position =
        source.type == oids::record || (source.type >= oids::first_user_oid && shape.names.empty());
    return goes_by_position ? std::optional{found} : std::nullopt;
  }
  const std::optional<std::vector<std::size_t>> places = places_in(*composite, shape);
  if (!places) return std::nullopt;
  for (std::size_t member = 0; member < shape.members; ++member) {
    found[member].source.type = plain_type(composite->parts[(*places)[member]].type, source);
  }
  return found;
}

std::vector<attribute> split_composite(std::string_view bytes, const value_source& source,
                                       composite_shape shape) {
  std::vector<attribute> all = all_attributes(bytes, source);
  const catalog_type* const composite = entry_of(source);
  require_attributes(all.size(), composite == nullptr ? shape.members : composite->parts.size());
  if (composite == nullptr) return all;

  const std::optional<std::vector<std::size_t>> places = places_in(*composite, shape);
  require_form(places.has_value());
  std::vector<attribute> found;
  for (const std::size_t place : *places) {
    attribute& each = found.emplace_back(all[place]);
    if (each.source.type == 0) each.source.type = plain_type(composite->parts[place].type, source);
  }
  return found;
}

void refuse_attribute(std::size_t member, const attribute& found, const std::string& wanted) {
  const std::string place = "the field for member " + std::to_string(member);
  if (!found.bytes) throw value_error{place + " is NULL, which takes a std::optional"};
  const std::string type =
      found.source.type == 0 ? "a field of unknown type" : sql_type_name(found.source.type);
  throw value_error{place + " is " + type + ", which " + wanted +
                    " cannot read there: cast it in the SQL"};
}

}  // namespace pgflume::detail
