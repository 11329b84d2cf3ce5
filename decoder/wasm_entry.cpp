// What the WebAssembly module exports: two fixed buffers, and a call that unpacks one into the other.
#include <stddef.h>
#include <stdint.h>

#define EXPORT(name) extern "C" __attribute__((export_name(#name)))

int Kraken_Decompress(const uint8_t *packed, size_t packed_size, uint8_t *raw, size_t raw_size);

// Pages that are never touched take no memory.
constexpr size_t kMaxRaw = 16 << 20;
constexpr size_t kMaxPacked = kMaxRaw + (64 << 10);  // Stored bytes grow by their headers.
constexpr size_t kSlack = 256;                       // Ooz reads and writes past both ends.

alignas(64) static uint8_t scratch[512 << 10];
alignas(64) static uint8_t packed[kMaxPacked + kSlack];
alignas(64) static uint8_t raw[kMaxRaw + kSlack];

void *block_scratch(size_t size) {
  if (size > sizeof scratch) __builtin_trap();
  return scratch;
}

EXPORT(packed_buffer) uint8_t *packed_buffer() { return packed; }
EXPORT(raw_buffer) uint8_t *raw_buffer() { return raw; }

// The number of bytes unpacked, or -1.
EXPORT(unpack) int unpack(size_t packed_size, size_t raw_size) {
  if (packed_size > kMaxPacked || raw_size > kMaxRaw) return -1;
  return Kraken_Decompress(packed, packed_size, raw, raw_size);
}
