#pragma once

#include <array>
#include <string>

#include <pgflume/column.hpp>
#include <pgflume/detail/api.hpp>

// The OIDs of built-in types, which are the same on every server.
namespace pgflume::detail::oids {

inline constexpr oid boolean = 16;
inline constexpr oid bytea = 17;
inline constexpr oid char_type = 18;
inline constexpr oid name = 19;
inline constexpr oid int8 = 20;
inline constexpr oid int2 = 21;
inline constexpr oid int2vector = 22;
inline constexpr oid int4 = 23;
inline constexpr oid text = 25;
inline constexpr oid oid_type = 26;
inline constexpr oid xid = 28;
inline constexpr oid cid = 29;
inline constexpr oid oidvector = 30;
inline constexpr oid json = 114;
inline constexpr oid xml = 142;
inline constexpr oid box = 603;
inline constexpr oid cidr = 650;
inline constexpr oid float4 = 700;
inline constexpr oid float8 = 701;
inline constexpr oid unknown = 705;
inline constexpr oid money = 790;
inline constexpr oid inet = 869;
inline constexpr oid bpchar = 1042;
inline constexpr oid varchar = 1043;
inline constexpr oid date = 1082;
inline constexpr oid time = 1083;
inline constexpr oid timestamp = 1114;
inline constexpr oid timestamptz = 1184;
inline constexpr oid interval = 1186;
inline constexpr oid timetz = 1266;
inline constexpr oid numeric = 1700;
inline constexpr oid record = 2249;
inline constexpr oid void_type = 2278;
inline constexpr oid uuid = 2950;
inline constexpr oid jsonb = 3802;
inline constexpr oid xid8 = 5069;

/// Types from here on were created after `initdb`.
inline constexpr oid first_user_oid = 16384;

struct array_pair {
  oid element;
  oid array;
};

/// Not in the library's table of types, since the codecs of vectors need them at compile time.
inline constexpr auto array_pairs = std::to_array<array_pair>(
    {{16, 1000},   {17, 1001},   {18, 1002},   {19, 1003},   {20, 1016},   {21, 1005},
     {22, 1006},   {23, 1007},   {24, 1008},   {25, 1009},   {26, 1028},   {27, 1010},
     {28, 1011},   {29, 1012},   {30, 1013},   {71, 210},    {75, 270},    {81, 272},
     {83, 273},    {114, 199},   {142, 143},   {600, 1017},  {601, 1018},  {602, 1019},
     {603, 1020},  {604, 1027},  {628, 629},   {650, 651},   {700, 1021},  {701, 1022},
     {718, 719},   {774, 775},   {790, 791},   {829, 1040},  {869, 1041},  {1033, 1034},
     {1042, 1014}, {1043, 1015}, {1082, 1182}, {1083, 1183}, {1114, 1115}, {1184, 1185},
     {1186, 1187}, {1266, 1270}, {1560, 1561}, {1562, 1563}, {1700, 1231}, {1790, 2201},
     {2202, 2207}, {2203, 2208}, {2204, 2209}, {2205, 2210}, {2206, 2211}, {2249, 2287},
     {2275, 1263}, {2950, 2951}, {2970, 2949}, {3220, 3221}, {3614, 3643}, {3615, 3645},
     {3642, 3644}, {3734, 3735}, {3769, 3770}, {3802, 3807}, {3904, 3905}, {3906, 3907},
     {3908, 3909}, {3910, 3911}, {3912, 3913}, {3926, 3927}, {4072, 4073}, {4089, 4090},
     {4096, 4097}, {4191, 4192}, {4451, 6150}, {4532, 6151}, {4533, 6152}, {4534, 6153},
     {4535, 6155}, {4536, 6157}, {5038, 5039}, {5069, 271}});

/// The array type of a built-in type, or 0.
constexpr oid array_of(oid element) noexcept {
  for (const array_pair& pair : array_pairs) {
    if (pair.element == element) return pair.array;
  }
  return 0;
}

/// The element type of a built-in array type, or 0.
constexpr oid element_of(oid array) noexcept {
  for (const array_pair& pair : array_pairs) {
    if (pair.array == array) return pair.element;
  }
  return 0;
}

struct range_family {
  oid bound;
  oid range;
  oid multirange;
};

inline constexpr auto range_families = std::to_array<range_family>({{int4, 3904, 4451},
                                                                    {numeric, 3906, 4532},
                                                                    {timestamp, 3908, 4533},
                                                                    {timestamptz, 3910, 4534},
                                                                    {date, 3912, 4535},
                                                                    {int8, 3926, 4536}});

/// All 0 if no built-in range has such bounds.
constexpr range_family ranges_of(oid bound) noexcept {
  for (const range_family& family : range_families) {
    if (family.bound == bound) return family;
  }
  return {};
}

}  // namespace pgflume::detail::oids

namespace pgflume::detail {

/// For messages: "integer", "integer[]" or "type with OID 16500".
PGFLUME_API std::string sql_type_name(oid type);

}  // namespace pgflume::detail
