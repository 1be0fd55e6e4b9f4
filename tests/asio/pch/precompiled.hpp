// Parsed once for this test program. A test must still include what it uses.

#include <pgflume/asio.hpp>

#include "support/precompiled.hpp"
