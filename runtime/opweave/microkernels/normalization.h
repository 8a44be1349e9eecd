// The elementwise steps of normalisations over channels: applying known statistics, and those of LRN.
#pragma once

#include "opweave/base/operator_row.h"

namespace opweave::microkernels {

/// y = (x - centre) * factor + shift, with numbers of the elements' type for each channel.
struct ChannelMaps {
  const std::byte* centres;
  const std::byte* factors;
  const std::byte* shifts;
};

/// Maps dense rows. x and y must not overlap.
using MapMicrokernel = void (*)(const std::byte* x, const ChannelMaps& maps, int64_t rows, int64_t columns,
                                std::byte* y);

/// LRN's last step: y = x / (bias + factor * sum) ^ power.
struct Damping {
  double bias;
  double factor;
  double power;
};

struct NormalizationMicrokernels {
  MapMicrokernel map_rows;     ///< Each row is a channel.
  MapMicrokernel map_columns;  ///< Each column is.
  void (*square)(const std::byte* x, int64_t count, std::byte* y);
  void (*damp)(const std::byte* x, const std::byte* sums, const Damping& damping, int64_t count,
               std::byte* y);
};

/// For float32 and float64.
const NormalizationMicrokernels& NormalizationFor(int32_t element_type,
                                                  runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
