// What the versions of DFT share.
#pragma once

#include "opweave/op/contract.h"

namespace opweave::ops {

/// Each has the data as its first input and dft_length as its second, and one output.
struct DftOptions {
  int64_t axis;
  bool inverse;
  bool onesided;
};

void InferDft(const DftOptions& options, const Inputs& inputs, OutputFacts& outputs);
void RunDft(const Context& context, const DftOptions& options, const Inputs& inputs, Outputs& outputs);

}  // namespace opweave::ops
