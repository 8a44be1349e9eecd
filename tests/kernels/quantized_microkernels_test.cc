// Every quantised microkernel that this processor can run, against 64-bit arithmetic.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "opweave/base/shape.h"
#include "opweave/microkernels/quantized_products.h"
#include "opweave/routines/quantized/step_runs.h"

namespace opweave::microkernels {
namespace {

struct Choice {
  const QuantizedMicrokernels* kernels;
  bool adds_in_runs;
};

std::vector<Choice> AllChoices() {
  std::vector<Choice> choices;
  for (const QuantizedMicrokernels* kernels : SupportedQuantizedMicrokernels()) {
    choices.push_back({kernels, false});
    if (kernels->in_runs != nullptr) choices.push_back({kernels->in_runs, true});
  }
  return choices;
}

class QuantizedTiles : public ::testing::TestWithParam<Choice> {
 protected:
  /// Half of them are an end of the range.
  int32_t Draw(int32_t least, int32_t most) {
    const auto value = std::uniform_int_distribution(least, most)(random_);
    return random_() % 2 == 0 ? value : (value % 2 == 0 ? least : most);
  }

  template <class T>
  std::vector<T> Draws(int64_t count, int32_t least, int32_t most) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(Draw(least, most));
    return values;
  }

  int32_t LeftAt(const std::vector<int16_t>& a, int64_t index) const {
    if (kernels_.left_type == runtime::kInt16) return a[index];
    const uint8_t byte = reinterpret_cast<const uint8_t*>(a.data())[index];
    return kernels_.left_type == runtime::kInt8 && byte > 127 ? byte - 256 : byte;
  }

  static int32_t Saturated(float value) { return static_cast<int32_t>(std::clamp(value, 0.0F, 255.0F)); }

  const QuantizedMicrokernels& kernels_ = *GetParam().kernels;
  std::mt19937 random_{std::mt19937::default_seed};  // NOLINT(bugprone-random-generator-seed)
};

TEST_P(QuantizedTiles, MultiplyBytesExactly) {
  // Enough whole tiles to share widened weights, and each kind of lower tile.
  constexpr int64_t kRows = 29;
  constexpr int64_t kSteps = 37;
  const int64_t step = kernels_.step_elements();
  for (int64_t columns = 1; columns <= kernels_.tile_columns; ++columns) {
    const int64_t width = (columns + kernels_.lanes - 1) / kernels_.lanes * kernels_.lanes;
    const auto a = step == 2 ? Draws<int16_t>(kRows * kSteps * 2, -128, 255)
                             : Draws<int16_t>(kRows * kSteps * 2, -32768, 32767);
    // Smaller weights give longer runs, and these bounds make sums of just the most that a run can take.
    const int32_t bound = 128 >> columns % 5;
    const auto b = Draws<int8_t>(kSteps * width * step, -bound, std::min(bound, 127));
    const auto offsets = Draws<int32_t>(width, -9999, 9999);
    const auto residual = Draws<uint8_t>(kRows * columns, 0, 255);
    const std::vector<float> scales(width, 1e-3F);
    const std::byte* rows[kRows];
    for (int64_t row = 0; row < kRows; ++row)
      rows[row] = reinterpret_cast<const std::byte*>(&a[row * kSteps * 2]);
    const int64_t start = 0;
    const auto zeros = Draws<int32_t>(width, -128, 127);
    const auto row_sums = Draws<int32_t>(kRows, -99, 99);
    std::vector<int32_t> totals(kRows * columns);
    std::vector<float> reals(kRows * columns);
    std::vector<uint8_t> bytes(kRows * columns);
    std::vector<uint8_t> sums(kRows * columns);
    IntegerStrip strip{rows, &start, b.data(), kRows, 1, kSteps, width};
    const routines::StripInRuns cut =
        GetParam().adds_in_runs ? routines::CutIntoRuns(b.data(), 1, kSteps, width) : routines::StripInRuns();
    if (GetParam().adds_in_runs) {
      strip.b = cut.weights.data();
      strip.runs = cut.runs;
    }
    strip.zero_terms[columns % 2] = {zeros.data(), row_sums.data()};
    std::vector<int16_t> zero_pairs;
    for (const int32_t zero : zeros) zero_pairs.insert(zero_pairs.end(), 2, static_cast<int16_t>(zero));
    if (step == 2 && columns % 3 == 0) strip.zero_pairs = zero_pairs.data();
    if (columns % 4 == 1) strip.zeros_by_last_column = zeros.data();
    for (const WordResults& words :
         {WordResults{totals.data(), columns, columns, offsets.data()},
          WordResults{reals.data(), columns, columns, offsets.data(), scales.data(), scales.data()}}) {
      strip.words = &words;
      kernels_.multiply_integers(strip);
    }
    strip.words = nullptr;
    for (const ByteResults& results :
         {ByteResults{bytes.data(), columns, columns, offsets.data(), scales.data(), 101},
          ByteResults{sums.data(), columns, columns, offsets.data(), scales.data(), 101, true,
                      residual.data(), 0.5F, 0.75F, 3}}) {
      strip.bytes = &results;
      kernels_.multiply_integers(strip);
    }
    const auto total_of = [&](int64_t row, int64_t column) {
      int64_t total = offsets[column] - int64_t{zeros[column]} * row_sums[row];
      const int32_t zero = strip.zero_pairs != nullptr ? zeros[column] : 0;
      for (int64_t k = 0; k < kSteps * step; ++k)
        total += int64_t{LeftAt(a, row * kSteps * step + k)} *
                 (b[(k / step * width + column) * step + k % step] - zero);
      return total;
    };
    for (int64_t at = 0; at < kRows * columns; ++at) {
      int64_t total = total_of(at / columns, at % columns);
      if (strip.zeros_by_last_column != nullptr)
        total -= zeros[at % columns] * total_of(at / columns, width - 1);
      ASSERT_EQ(totals[at], total);
      ASSERT_EQ(reals[at], static_cast<float>(total) * 1e-3F + 1e-3F);
      const int32_t code = Saturated(std::nearbyint(static_cast<float>(total) * 1e-3F) + 101);
      ASSERT_EQ(bytes[at], code);
      ASSERT_EQ(sums[at] ^ 0x80,
                Saturated(std::nearbyint(
                    static_cast<float>(2 * (code - 101) + 3 * (residual[at] ^ 0x80)) / 4 + 3)));
    }
  }
}

TEST_P(QuantizedTiles, PackRowsIntoSteps) {
  const int64_t step = kernels_.step_elements();
  for (int64_t columns = 1; columns <= kernels_.tile_columns; ++columns) {
    const int64_t width = runtime::RoundUp(columns, kernels_.lanes);
    const int64_t depth = 5 + columns % 7;
    const bool is_signed = columns % 2 == 0;
    const auto rows = Draws<uint8_t>(depth * columns, 0, 255);
    const auto padding = Draws<int32_t>(width, -128, 127);
    std::vector<int8_t> steps(runtime::RoundUp(depth, step) * width, 1);
    std::vector<int32_t> sums(width, 7);
    kernels_.pack_steps(
        {rows.data(), columns, depth, columns, is_signed, steps.data(), sums.data(), padding.data()});
    for (int64_t column = 0; column < width; ++column) {
      int32_t sum = 7;
      for (int64_t k = 0; k < runtime::RoundUp(depth, step); ++k) {
        int32_t weight = column < columns ? padding[column] : 0;
        if (column < columns && k < depth) {
          weight = (rows[k * columns + column] ^ (is_signed ? 128 : 0)) - 128;
          sum += weight;
        }
        ASSERT_EQ(steps[(k / step * width + column) * step + k % step], weight);
      }
      ASSERT_EQ(sums[column], sum);
    }
  }
}

TEST_P(QuantizedTiles, ConvolveEachChannelExactly) {
  constexpr int64_t kInputs = 7;
  ASSERT_EQ(kernels_.convolve_depthwise == nullptr, kernels_.left_type == runtime::kInt16);
  const int64_t block = 4 * kernels_.lanes;
  for (int64_t channels = 1; channels <= 2 * block && kernels_.convolve_depthwise != nullptr; channels += 3) {
    const int64_t stride = 1 + channels % 2;
    const int64_t outputs = (kInputs - 1) / stride + 1;
    const int64_t line = kInputs * channels;
    const auto x = Draws<uint8_t>(3 * line, 0, 255);
    auto weights = Draws<int8_t>(24 * block, -128, 127);
    for (size_t at = 3; at < weights.size(); at += 4) weights[at] = 0;
    const auto offsets = Draws<int32_t>(2 * block, -9999, 9999);
    const std::vector<float> scales(2 * block, 2e-3F);
    std::vector<uint8_t> y(outputs * channels);
    const bool flips = kernels_.left_type == runtime::kInt8;
    kernels_.convolve_depthwise({{x.data(), &x[line], &x[2 * line]},
                                 weights.data(),
                                 kInputs,
                                 outputs,
                                 stride,
                                 1,
                                 77,
                                 flips,
                                 {y.data(), channels, channels, offsets.data(), scales.data(), 128}});
    for (int64_t at = 0; at < std::ssize(y); ++at) {
      const int64_t place = DepthwisePlaceOf(at % channels, kernels_.lanes);
      int64_t total = offsets[place];
      for (int64_t tap = 0; tap < 9; ++tap) {
        const int64_t column = at / channels * stride + tap % 3 - 1;
        const int64_t pixel =
            column >= 0 && column < kInputs ? x[tap / 3 * line + column * channels + at % channels] : 77;
        total += (pixel - (flips ? 128 : 0)) *
                 weights[((place / block * 3 + tap % 3) * block + place % block) * 4 + tap / 3];
      }
      ASSERT_EQ(y[at], Saturated(std::nearbyint(static_cast<float>(total) * 2e-3F) + 128));
    }
  }
}

TEST_P(QuantizedTiles, MultiplyByCodesAsByTheirUnpackedValues) {
  constexpr int64_t kRows = 9;
  constexpr int64_t kDepth = 128;
  constexpr int64_t kColumns = 2 * kPanelColumns;
  for (const int64_t bits : {2, 4, 8}) {
    BlockPanels b{nullptr, bits, 64, 2, false};
    auto words = Draws<uint32_t>(2 * b.panel_words(), INT32_MIN, INT32_MAX);
    for (int64_t at = 0; at < std::ssize(words); at += b.block_words())
      std::fill_n(&words[at], kPanelColumns, std::bit_cast<uint32_t>(0.5F));
    std::vector<float> weights(kDepth * kColumns);
    for (const int64_t panel : {1, 0}) {
      b.words = &words[panel * b.panel_words()];
      kernels_.unpack(b, &weights[panel * kPanelColumns], kColumns);
    }
    ASSERT_EQ(
        weights[0],
        static_cast<float>(static_cast<int>(words[kPanelColumns] % (1 << bits)) - (1 << (bits - 1))) / 2);
    const auto a = Draws<float>(kRows * kDepth, -127, 127);
    std::vector<RoundedPiece> pieces(a.size() / kRoundedPiece, {{}, 1, 0});
    std::vector<float> expected(kRows * kColumns);
    for (int64_t at = 0; at < std::ssize(a); ++at) {
      pieces[at / kRoundedPiece].elements[at % kRoundedPiece] = static_cast<int8_t>(a[at]);
      pieces[at / kRoundedPiece].sum += a[at];
      for (int64_t column = 0; column < kColumns; ++column)
        expected[at / kDepth * kColumns + column] += a[at] * weights[at % kDepth * kColumns + column];
    }
    const float bias[kColumns] = {};
    std::vector<float> y(expected.size());
    kernels_.multiply_floats({b, a.data(), kRows, bias, y.data(), kColumns});
    EXPECT_EQ(y, expected) << bits;
    if (bits == 8) continue;
    std::ranges::fill(y, 0);
    kernels_.multiply_rounded({b, pieces.data(), kRows, bias, y.data(), kColumns});
    EXPECT_EQ(y, expected) << bits;
  }
}

INSTANTIATE_TEST_SUITE_P(Supported, QuantizedTiles, ::testing::ValuesIn(AllChoices()),
                         [](const auto& choice) {
                           return std::string(choice.param.kernels->name) +
                                  (choice.param.adds_in_runs ? "_in_runs" : "");
                         });

}  // namespace
}  // namespace opweave::microkernels
