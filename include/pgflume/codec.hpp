#pragma once

namespace pgflume {

/// How values of `T` are read and sent. Specialise it to add a type. All members are static, and
/// one direction is enough.
///
///     T from_text(std::string_view text);                  // to read
///     void to_text(const T& value, std::string& out);      // to send: appends to `out`
///
/// These are optional:
///
///     bool accepts(oid type);                              // the columns it reads; default: all
///     T from_binary(std::string_view bytes, oid type);     // typed calls then ask for binary
///     constexpr oid type_oid;                              // of a parameter; default: untyped
///     void to_binary(const T& value, std::string& out);    // in the binary form of `type_oid`
///     constexpr wire_format preferred_format;              // `text`, in spite of `from_binary`
///     constexpr bool borrows;                              // `T` points into the row
///     constexpr std::string_view name;                     // in errors; default: the C++ name
///
/// `from_text` may take the `oid` too. NULL never reaches a codec. To refuse a value, throw any
/// `std::exception` that says why: the caller gets a `value_error` with the row and the column.
template <class T>
struct codec {};

}  // namespace pgflume
