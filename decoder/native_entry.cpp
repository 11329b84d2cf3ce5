// What the native library exports.
#include "compress.h"

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

int Kraken_Decompress(const uint8_t *packed, size_t packed_size, uint8_t *raw, size_t raw_size);

// The encoders leak their hash tables and some arrays, and mix `new[]` with `delete`. So every
// allocation goes into one list, and each call ends by freeing what is left in it.
struct alignas(16) Allocation {
  Allocation *older, *newer;
};

static thread_local Allocation *newest;

// The parentheses keep the shim's macros away.
void *tracked_malloc(size_t size) {
  auto *allocation = static_cast<Allocation *>((malloc)(sizeof(Allocation) + size));
  if (!allocation) abort();
  *allocation = {newest, nullptr};
  if (newest) newest->newer = allocation;
  newest = allocation;
  return allocation + 1;
}

void tracked_free(void *pointer) {
  if (!pointer) return;
  auto *allocation = static_cast<Allocation *>(pointer) - 1;
  if (allocation->older) allocation->older->newer = allocation->newer;
  (allocation->newer ? allocation->newer->older : newest) = allocation->older;
  (free)(allocation);
}

void *operator new(size_t size) { return tracked_malloc(size); }
void *operator new[](size_t size) { return tracked_malloc(size); }
void operator delete(void *pointer) noexcept { tracked_free(pointer); }
void operator delete[](void *pointer) noexcept { tracked_free(pointer); }
void operator delete(void *pointer, size_t) noexcept { tracked_free(pointer); }
void operator delete[](void *pointer, size_t) noexcept { tracked_free(pointer); }

static int end_call(int result) {
  while (newest) tracked_free(newest + 1);
  return result;
}

EXPORT int unpack(const uint8_t *packed, size_t packed_size, uint8_t *raw, size_t raw_size) {
  return end_call(Kraken_Decompress(packed, packed_size, raw, raw_size));
}

EXPORT int pack(int codec, int level, uint8_t *raw, int raw_size, uint8_t *packed) {
  return end_call(CompressBlock(codec, raw, packed, raw_size, level, nullptr, nullptr, nullptr));
}
