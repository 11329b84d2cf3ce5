// Included ahead of each of ooz's files in the native build.
#pragma once

#include <stdlib.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "stdafx.h"

// Ooz looks for this in a header where only GCC has it.
#undef _rotl
#define _rotl(value, bits) __builtin_rotateleft32(value, bits)

// An encoder gathers bytes in a basic_string<uint8>, which libc++ has no traits for.
template <>
struct std::char_traits<uint8> : std::char_traits<char> {
  using char_type = uint8;
  static void assign(uint8 &to, const uint8 &from) { to = from; }
  static uint8 *copy(uint8 *to, const uint8 *from, size_t size) { return move(to, from, size); }
  static uint8 *move(uint8 *to, const uint8 *from, size_t size) {
    return static_cast<uint8 *>(memmove(to, from, size));
  }
};

void *tracked_malloc(size_t size);
void tracked_free(void *pointer);
#define malloc(size) tracked_malloc(size)
#define free(pointer) tracked_free(pointer)
