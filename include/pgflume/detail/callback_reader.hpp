#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include <pgflume/detail/narrowing.hpp>
#include <pgflume/detail/reader_fwd.hpp>
#include <pgflume/detail/record.hpp>
#include <pgflume/detail/row_shape.hpp>

namespace pgflume::detail {

/// Stands for a callback's signature where it has none, or several.
struct no_plain_signature {};

template <class Result, class... Parameters>
type_list<Parameters...> parameters_of(Result (*)(Parameters...));
template <class Result, class Class, class... Parameters>
type_list<Parameters...> parameters_of(Result (Class::*)(Parameters...));
template <class Result, class Class, class... Parameters>
type_list<Parameters...> parameters_of(Result (Class::*)(Parameters...) const);
template <class Result, class Class, class... Parameters>
type_list<Parameters...> parameters_of(Result (Class::*)(Parameters...) &);
template <class Result, class Class, class... Parameters>
type_list<Parameters...> parameters_of(Result (Class::*)(Parameters...) const&);

template <class... Parameters>
auto row_for(type_list<Parameters...> /*parameters*/) {
  if constexpr (sizeof...(Parameters) == 0) {
    return std::type_identity<std::tuple<>>{};
  } else {
    return row_type_of<std::remove_cvref_t<Parameters>...>{};
  }
}

template <class Callback>
constexpr auto signature_of() {
  if constexpr (requires { parameters_of(&Callback::operator()); }) {
    return decltype(parameters_of(&Callback::operator())){};
  } else if constexpr (requires(Callback function) { parameters_of(function); }) {
    return decltype(parameters_of(std::declval<Callback>())){};
  } else {
    return no_plain_signature{};
  }
}

template <class Callback>
concept has_plain_signature =
    !std::is_same_v<decltype(signature_of<Callback>()), no_plain_signature>;

template <class Callback, class... Ts>
auto row_of_callback() {
  if constexpr (sizeof...(Ts) != 0) {
    return row_type_of<Ts...>{};
  } else if constexpr (has_plain_signature<Callback>) {
    return row_for(signature_of<Callback>());
  } else {
    return std::type_identity<no_plain_signature>{};
  }
}

enum class call_style { whole, unpacked, generic, unsupported, mismatched, returns_value };

template <class Callback, class... Arguments>
constexpr call_style style_with(type_list<Arguments...> /*arguments*/, call_style style) {
  if constexpr (!std::is_invocable_v<Callback&, Arguments...>) {
    return call_style::mismatched;
  } else {
    return std::is_void_v<std::invoke_result_t<Callback&, Arguments...>>
               ? style
               : call_style::returns_value;
  }
}

// The likelier style is tried alone first: a generic lambda's body may not compile with the other.
template <class Callback, class Row, bool SeveralTypes>
constexpr call_style style_of() {
  using types = decltype(column_types<Row>());
  if constexpr (std::is_same_v<Row, no_plain_signature>) {
    return call_style::generic;
  } else if constexpr (!supported_row<Row>) {
    return call_style::unsupported;
  } else if constexpr (untyped_row<Row> || reads_one_column<Row>) {
    return style_with<Callback>(type_list<Row>{}, call_style::whole);
  } else if constexpr (!SeveralTypes) {
    if constexpr (std::is_invocable_v<Callback&, Row>) {
      return style_with<Callback>(type_list<Row>{}, call_style::whole);
    } else {
      return style_with<Callback>(types{}, call_style::unpacked);
    }
  } else if constexpr (style_with<Callback>(types{}, call_style::unpacked) ==
                       call_style::mismatched) {
    return style_with<Callback>(type_list<Row>{}, call_style::whole);
  } else {
    return style_with<Callback>(types{}, call_style::unpacked);
  }
}

template <class Callback, class Row, call_style Style>
constexpr bool call_narrows() {
  if constexpr (has_plain_signature<Callback> && Style == call_style::whole) {
    return any_narrows(type_list<Row>{}, signature_of<Callback>());
  } else if constexpr (has_plain_signature<Callback> && Style == call_style::unpacked) {
    return any_narrows(decltype(column_types<Row>()){}, signature_of<Callback>());
  } else {
    return false;
  }
}

/// What a callback takes, and how to call it. `Ts`, if there are any, stand for its signature.
template <class Callback, class... Ts>
class callback_reader {
  using wanted = typename decltype(row_of_callback<std::decay_t<Callback>, Ts...>())::type;
  static constexpr call_style style = style_of<Callback, wanted, (sizeof...(Ts) > 1)>();

  static_assert(style != call_style::generic,
                "pgflume needs a callback with one plain signature: for a generic lambda, name the "
                "types, as in for_each<int, std::string>(query, callback)");
  static_assert(
      style != call_style::unsupported,
      "pgflume cannot read a type that this callback takes: specialise pgflume::codec "
      "for it, or include <pgflume/structs.hpp> if it is a struct of columns with no base class");
  static_assert(style != call_style::mismatched,
                "pgflume cannot pass a row to this callback: take the whole row or one parameter "
                "for each column, by value or by const reference");
  static_assert(style != call_style::returns_value,
                "pgflume needs a callback that returns void: to stop early, use stream()");
  static_assert(
      !call_narrows<std::decay_t<Callback>, wanted, style>(),
      "pgflume: this callback would narrow a value: take the types that are named, or name none");

 public:
  /// A harmless type after a failed assertion, so that no second error follows.
  using row = std::conditional_t<style == call_style::whole || style == call_style::unpacked,
                                 wanted, row_view>;

  [[gnu::always_inline]] static void call([[maybe_unused]] Callback& callback,
                                          [[maybe_unused]] row&& values) {
    if constexpr (style == call_style::whole) {
      callback(std::move(values));
    } else if constexpr (style == call_style::unpacked) {
      std::apply([&callback](auto&&... fields) { callback(std::move(fields)...); },
                 record_traits<row>::tie(values));
    }
  }
};

}  // namespace pgflume::detail
