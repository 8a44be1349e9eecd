#include "opweave/pipeline/buffered_stream.h"

#include <algorithm>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace opweave::runtime {
namespace {

/// Little enough that the loads of one turn overlap the stores of the turn before.
constexpr int64_t kBytesPerTurn = 1024;
// A turn fills a line, and fits in the buffer.
static_assert(kCacheLine <= kBytesPerTurn && 2 * kBytesPerTurn <= kLongStreamedRowBytes);

#ifdef __x86_64__
constexpr bool kHasStreamingStores = true;

void StreamLines(const std::byte* source, int64_t bytes, std::byte* target) {
#pragma GCC unroll 4
  for (int64_t at = 0; at < bytes; at += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(target + at),
                     _mm_load_si128(reinterpret_cast<const __m128i*>(source + at)));
  }
}

void FinishStreaming() { _mm_sfence(); }
#else
constexpr bool kHasStreamingStores = false;

void StreamLines(const std::byte* source, int64_t bytes, std::byte* target) {
  std::memcpy(target, source, bytes);
}

void FinishStreaming() {}
#endif

}  // namespace

bool CanStreamThroughBuffer(const Plan& plan, const LoopCall& call) {
  const size_t output = plan.input_count;
  const int64_t row_bytes = call.columns * plan.width[output];
  // Strings have loops of one element at a time.
  return kHasStreamingStores && plan.operand_count == output + 1 && plan.loop.step > 1 &&
         row_bytes < kLongStreamedRowBytes && call.rows * row_bytes >= kLongStreamedRowBytes &&
         call.row_stride[output] == row_bytes;
}

void StreamThroughBuffer(const Plan& plan, LoopCall call) {
  const size_t output = plan.input_count;
  const int64_t row_bytes = call.row_stride[output];
  const int64_t rows_per_turn = DivideUp(kBytesPerTurn, row_bytes);
  alignas(kCacheLine) std::byte buffer[kLongStreamedRowBytes + 2 * kCacheLine];
  // The buffer's bytes from `begin` to `end` are yet to be stored, and lie in their lines as the output's do.
  std::byte* target = call.data[output];
  auto begin = static_cast<int64_t>(reinterpret_cast<uintptr_t>(target) % kCacheLine);
  int64_t end = begin;
  for (int64_t left = call.rows; left > 0; left -= call.rows) {
    call.rows = std::min(left, rows_per_turn);
    call.data[output] = buffer + end;
    plan.loop.run(call);
    for (size_t input = 0; input < output; ++input) call.data[input] += call.rows * call.row_stride[input];
    end += call.rows * row_bytes;
    if (const int64_t head = -begin & (kCacheLine - 1); head > 0) {
      std::memcpy(target, buffer + begin, head);
      target += head;
      begin += head;
    }
    const int64_t whole = end - end % kCacheLine;
    StreamLines(buffer + begin, whole - begin, target);
    target += whole - begin;
    std::memmove(buffer, buffer + whole, kCacheLine);
    begin = 0;
    end -= whole;
  }
  std::memcpy(target, buffer, end);
  FinishStreaming();
}

}  // namespace opweave::runtime
