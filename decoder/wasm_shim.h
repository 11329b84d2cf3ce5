// Included ahead of each of ooz's files in the WebAssembly build.
#pragma once

#include <stdlib.h>
#include <wasm_simd128.h>

#include <simde/x86/sse2.h>

// Ooz allocates once for each block. With a fixed buffer there is no heap to damage or to grow.
void *block_scratch(size_t size);
#define malloc(size) block_scratch(size)
#define free(pointer) ((void)(pointer))

// The bundled SIMDe does this lane by lane.
#undef simde_mm_movemask_epi8
#define simde_mm_movemask_epi8(a) ((int)wasm_i8x16_bitmask((v128_t)(a)))
