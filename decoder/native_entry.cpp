// What the native library exports.
#include "compress.h"

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

int Kraken_Decompress(const uint8_t *packed, size_t packed_size, uint8_t *raw, size_t raw_size);

struct alignas(16) Allocation {
  Allocation *previous;
};

static thread_local Allocation *newest;

// The parentheses keep the shim's macros away.
void *call_scratch(size_t size) {
  auto *allocation = static_cast<Allocation *>((malloc)(sizeof(Allocation) + size));
  if (!allocation) abort();
  allocation->previous = newest;
  newest = allocation;
  return allocation + 1;
}

static int end_call(int result) {
  while (Allocation *allocation = newest) {
    newest = allocation->previous;
    (free)(allocation);
  }
  return result;
}

EXPORT int unpack(const uint8_t *packed, size_t packed_size, uint8_t *raw, size_t raw_size) {
  return end_call(Kraken_Decompress(packed, packed_size, raw, raw_size));
}

EXPORT int pack(int codec, int level, uint8_t *raw, int raw_size, uint8_t *packed) {
  return end_call(CompressBlock(codec, raw, packed, raw_size, level, nullptr, nullptr, nullptr));
}
