// Catch2 2 is a header, so its main() is compiled here, once. Version 3 brings its own.
#if PGFLUME_CATCH_VERSION < 3
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
#endif
