#pragma once

// A std::vector is an SQL array, nested once for each dimension, unless it has a codec of its own.
// Any other range that can be gone through twice is sent as one too.
// Elements that are read must own their bytes: std::string, not std::string_view.

#include <pgflume/detail/array_decoder.hpp>
#include <pgflume/detail/array_encoder.hpp>
