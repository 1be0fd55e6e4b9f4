#pragma once

#define PGFLUME_API __attribute__((visibility("default")))
