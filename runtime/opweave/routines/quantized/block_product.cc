#include "opweave/routines/quantized/block_product.h"

#include <cstring>

#include "opweave/base/narrow_types.h"
#include "opweave/microkernels/convolution.h"
#include "opweave/microkernels/quantization.h"
#include "opweave/routines/floats.h"
#include "opweave/routines/interval.h"

namespace opweave::routines {
namespace {

using namespace runtime;
using microkernels::BlockPanels;
using microkernels::kPanelColumns;
using microkernels::kRoundedPiece;
using microkernels::RoundedPiece;

constexpr int64_t kPairColumns = 2 * kPanelColumns;

/// From codes in order, from the lowest bit, to the order of BlockPanels.
template <int kBits>
uint32_t SpreadCodes(uint32_t packed) {
  uint32_t word = 0;
#pragma GCC unroll 16
  for (int element = 0; element < 32 / kBits; ++element)
    word |= (packed >> (element * kBits) & ((1U << kBits) - 1)) << (element % 4 * 8 + element / 4 * kBits);
  return word;
}

/// Unpacks a few blocks of the weights at a time, for the float32 microkernel. Many rows pay for that.
void MultiplyUnpacked(const microkernels::BlockProduct& product, InstructionSet instruction_set) {
  constexpr int64_t kUnpackedDepth = 256;
  const auto& kernel = microkernels::ConvolutionFor(kFloat32, instruction_set);
  const BlockPanels& b = product.b;
  const int64_t at_once = DivideUp(kUnpackedDepth, b.block);
  const Scratch<float> weights(at_once * b.block * kPairColumns);
  for (int64_t block = 0; block < b.blocks; block += at_once) {
    BlockPanels some = b;
    some.blocks = std::min(at_once, b.blocks - block);
    for (int64_t panel = 0; panel < 2; ++panel) {
      some.words = b.words + panel * b.panel_words() + block * b.block_words();
      microkernels::QuantizedFor(instruction_set)
          .unpack(some, weights.data() + panel * kPanelColumns, kPairColumns);
    }
    for (int64_t left = 0; left < kPairColumns; left += kernel.tile_columns) {
      kernel.multiply({.a = static_cast<const float*>(product.a) + block * b.block,
                       .a_stride = b.blocks * b.block,
                       .b = weights.data() + left,
                       .b_stride = kPairColumns,
                       .c = product.y + left,
                       .c_stride = product.y_stride,
                       .rows = product.rows,
                       .depth = some.blocks * b.block,
                       .columns = std::min(kernel.tile_columns, kPairColumns),
                       .bias = product.bias + left,
                       .accumulate = block > 0});
    }
  }
}

}  // namespace

BlockWeights::BlockWeights(const BlockTensors& tensors, InstructionSet instruction_set)
    : depth_(tensors.depth),
      columns_(tensors.columns),
      layout_{nullptr, tensors.bits, tensors.block, DivideUp(depth_, tensors.block),
              tensors.zeros.element_type != kUndefinedType},
      words_(kUint32, {2 * DivideUp(columns_, kPairColumns), layout_.panel_words()}) {
  Clear(words_.view());
  const int64_t blocks = layout_.blocks;
  const int64_t block_words = tensors.block * tensors.bits / 32;
  const auto spread =
      tensors.bits == 2 ? SpreadCodes<2> : (tensors.bits == 4 ? SpreadCodes<4> : SpreadCodes<8>);
  std::vector<float> scales(blocks);
  std::vector<float> zeros(blocks);
  std::vector<uint8_t> zero_codes(blocks);
  const std::byte* codes = tensors.codes.bytes();
  for (int64_t column = 0; column < columns_ && blocks > 0; ++column) {
    RunConverter(tensors.scales.element_type, kFloat32, instruction_set)(tensors.scales.data, column * blocks,
                                                                         scales.data(), 0, blocks);
    if (tensors.zeros.element_type == kUint8) {
      UnpackBits(tensors.zeros.as<uint8_t>() + column * DivideUp(blocks * tensors.bits, 8),
                 static_cast<int>(tensors.bits), zero_codes);
      std::ranges::copy(zero_codes, zeros.begin());
    } else if (layout_.has_zeros) {
      RunConverter(tensors.zeros.element_type, kFloat32, instruction_set)(tensors.zeros.data, column * blocks,
                                                                          zeros.data(), 0, blocks);
    }
    uint32_t* to = const_cast<uint32_t*>(PanelsFrom(column / kPanelColumns).words) + column % kPanelColumns;
    const auto put = [&to](uint32_t word) { *std::exchange(to, to + kPanelColumns) = word; };
    for (int64_t block = 0; block < blocks; ++block) {
      put(std::bit_cast<uint32_t>(scales[block]));
      if (layout_.has_zeros) put(std::bit_cast<uint32_t>(zeros[block]));
      for (int64_t index = 0; index < block_words; ++index, codes += sizeof(uint32_t)) {
        uint32_t packed = 0;
        std::memcpy(&packed, codes, sizeof(packed));
        put(spread(packed));
      }
    }
  }
}

void RunBlockProduct(const ops::Context& context, const BlockWeights& weights, const float* a, int64_t rows,
                     const float* bias, float* y, bool may_round, const TileConsumer* consumer) {
  constexpr int64_t kMostRows = 132;
  constexpr int64_t kFewRows = 4;
  const InstructionSet instruction_set = context.instruction_set();
  const auto& kernels = microkernels::QuantizedFor(instruction_set);
  const BlockPanels layout = weights.PanelsFrom(0);
  const int64_t columns = weights.columns();
  const int64_t depth = layout.blocks * layout.block;
  const bool rounds = may_round && layout.bits <= 4 && layout.block >= kRoundedPiece;

  const Scratch<float> padded(depth > weights.depth() ? rows * depth : 0);
  for (int64_t row = 0; row < rows && depth > weights.depth(); ++row)
    std::fill_n(std::copy_n(a + row * weights.depth(), weights.depth(), padded.data() + row * depth),
                depth - weights.depth(), 0.0F);
  if (depth > weights.depth()) a = padded.data();
  const int64_t pieces = rounds ? depth / kRoundedPiece : 0;
  const Scratch<RoundedPiece> rounded(rows * pieces);
  context.TeamFor(rows * pieces * kRoundedPiece, kFloat32)
      .ForRanges(rows * pieces, [&](int64_t begin, int64_t end) {
        microkernels::QuantizationFor(instruction_set)
            .round_pieces(a + begin * kRoundedPiece, end - begin, rounded.data() + begin);
      });

  const int64_t pairs = DivideUp(columns, kPairColumns);
  const int64_t bands = DivideUp(rows, kMostRows);
  const Team team = context.TeamFor(DivideUp(depth, 64) * columns * std::max<int64_t>(rows, 16), kFloat32);
  team.ForRanges(bands * pairs, [&](int64_t begin, int64_t end) {
    const Scratch<float> last_pair(kMostRows * kPairColumns);
    int64_t untaken = begin % pairs * kPairColumns;
    for (int64_t unit = begin; unit < end; ++unit) {
      context.CheckStop();
      const Interval band = PartOf(rows, bands, unit / pairs, 12);
      const int64_t left = unit % pairs * kPairColumns;
      const int64_t count = std::min(kPairColumns, columns - left);
      float offsets[kPairColumns] = {};
      if (bias != nullptr) std::copy_n(bias + left, count, offsets);
      float* const corner = y + band.begin * columns + left;
      const bool is_whole = count == kPairColumns;
      const microkernels::BlockProduct product{
          weights.PanelsFrom(2 * (unit % pairs)),
          rounds ? static_cast<const void*>(rounded.data() + band.begin * pieces) : a + band.begin * depth,
          band.size(),
          offsets,
          is_whole ? corner : last_pair.data(),
          is_whole ? columns : kPairColumns};
      if (rounds) {
        kernels.multiply_rounded(product);
      } else if (rows <= kFewRows || depth == 0) {
        kernels.multiply_floats(product);
      } else {
        MultiplyUnpacked(product, instruction_set);
      }
      for (int64_t row = 0; row < band.size() && !is_whole; ++row)
        std::copy_n(last_pair.data() + row * kPairColumns, count, corner + row * columns);
      if (consumer == nullptr || (unit + 1 < end && left + count < columns)) continue;
      consumer->Take(band.begin, untaken, band.size(), left + count - untaken);
      untaken = 0;
    }
  });
}

}  // namespace opweave::routines
