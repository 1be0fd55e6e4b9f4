#pragma once

// Every built-in codec.

#include <pgflume/codec.hpp>
#include <pgflume/codecs/boolean.hpp>
#include <pgflume/codecs/bytes.hpp>
#include <pgflume/codecs/composite.hpp>
#include <pgflume/codecs/date.hpp>
#include <pgflume/codecs/decimal.hpp>
#include <pgflume/codecs/enums.hpp>
#include <pgflume/codecs/floats.hpp>
#include <pgflume/codecs/inet.hpp>
#include <pgflume/codecs/integers.hpp>
#include <pgflume/codecs/interval.hpp>
#include <pgflume/codecs/json.hpp>
#include <pgflume/codecs/optional.hpp>
#include <pgflume/codecs/range.hpp>
#include <pgflume/codecs/strings.hpp>
#include <pgflume/codecs/time.hpp>
#include <pgflume/codecs/uuid.hpp>
#include <pgflume/codecs/vector.hpp>
