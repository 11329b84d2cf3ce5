// LZNA's rANS symbol readers, in place of ooz's. They give the same bytes, in WebAssembly's own
// SIMD and without the branches that packed data makes unpredictable.
#define INLINE static inline __attribute__((always_inline))
#define SELECT(condition, yes, no) (__builtin_unpredictable(condition) ? (yes) : (no))

// Top up the state that was just used, and swap it with the other.
INLINE void Advance(LznaBitReader *reader, uint64 state) {
  bool low = state < 0x80000000;
  uint64 refilled = state << 32 | *reader->src;
  reader->src += low;
  reader->bits_a = reader->bits_b;
  reader->bits_b = SELECT(low, refilled, state);
}

// Move eight cumulative probabilities toward the symbol that was read.
INLINE v128_t Adapt(v128_t bounds, v128_t above, int16 jump, v128_t floor) {
  v128_t goal = wasm_i16x8_add(wasm_v128_and(above, wasm_i16x8_splat(jump)), floor);
  return wasm_i16x8_add(bounds, wasm_i16x8_shr(wasm_i16x8_sub(goal, bounds), 7));
}

#define LOW_FLOOR wasm_i16x8_const(0, 8, 16, 24, 32, 40, 48, 56)
#define HIGH_FLOOR wasm_i16x8_const(64, 72, 80, 88, 96, 104, 112, 120)

INLINE uint32 LznaReadNBits(LznaBitReader *reader, int count) {
  uint64 state = reader->bits_a;
  Advance(reader, state >> count);
  return (uint32)state & ((1u << count) - 1);
}

INLINE uint32 LznaReadBit(LznaBitReader *reader) { return LznaReadNBits(reader, 1); }

INLINE uint32 LznaReadNibble(LznaBitReader *reader, LznaNibbleModel *model) {
  uint64 state = reader->bits_a;
  uint32 slot = state & 0x7FFF;
  v128_t slots = wasm_i16x8_splat(slot);
  v128_t low = wasm_v128_load(model->prob), high = wasm_v128_load(model->prob + 8);
  v128_t low_above = wasm_i16x8_gt(low, slots), high_above = wasm_i16x8_gt(high, slots);
  // The bounds never decrease, so counting those above the slot finds the symbol.
  uint32 above = wasm_i8x16_bitmask(wasm_i8x16_narrow_i16x8(low_above, high_above));
  uint32 symbol = 15 - __builtin_popcount(above);
  uint32 start = model->prob[symbol], end = model->prob[symbol + 1];
  wasm_v128_store(model->prob, Adapt(low, low_above, 0x7FD9, LOW_FLOOR));
  wasm_v128_store(model->prob + 8, Adapt(high, high_above, 0x7FD9, HIGH_FLOOR));
  Advance(reader, (end - start) * (state >> 15) + (slot - start));
  return symbol;
}

INLINE uint32 LznaRead3bit(LznaBitReader *reader, Lzna3bitModel *model) {
  uint64 state = reader->bits_a;
  uint32 slot = state & 0x7FFF;
  v128_t bounds = wasm_v128_load(model->prob);
  v128_t above = wasm_i16x8_gt(bounds, wasm_i16x8_splat(slot));
  uint32 symbol = (__builtin_ctz(wasm_i8x16_bitmask(above) | 0x10000) >> 1) - 1;
  uint32 start = model->prob[symbol], end = model->prob[symbol + 1];
  wasm_v128_store(model->prob, Adapt(bounds, above, 0x7FE5, LOW_FLOOR));
  Advance(reader, (end - start) * (state >> 15) + (slot - start));
  return symbol;
}

INLINE uint32 LznaRead1Bit(LznaBitReader *reader, LznaBitModel *model, int bits, int rate) {
  uint64 state = reader->bits_a;
  uint32 zeros = *model, total = 1u << bits, slot = state & (total - 1);
  uint64 share = zeros * (state >> bits);
  bool one = slot >= zeros;
  // The only 13-bit model chooses between a literal and a match. Its caller branches anyway.
  if (bits == 13) {
    if (one) {
      *model = zeros - (zeros >> rate);
      Advance(reader, state - share - zeros);
      return 1;
    }
    *model = zeros + ((total - zeros) >> rate);
    Advance(reader, share + slot);
    return 0;
  }
  uint32 fewer = zeros - (zeros >> rate), more = zeros + ((total - zeros) >> rate);
  uint64 after_one = state - share - zeros, after_zero = share + slot;
  *model = SELECT(one, fewer, more);
  Advance(reader, SELECT(one, after_one, after_zero));
  return one;
}

// Ooz's readers of lengths and distances follow. Inlined, they keep the states in registers.
#undef __forceinline
#define __forceinline inline __attribute__((always_inline))
