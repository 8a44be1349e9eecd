#include "opweave/ops/indexing/log_cum_sum_exp.h"

#include <cmath>
#include <limits>

#include "opweave/ops/common/numbers.h"
#include "opweave/ops/common/scans.h"

namespace opweave::ops {
namespace {

/// The sum so far is exp(peak) * (1 + others).
struct RunningLogSum {
  double Take(double x) {
    if (x > peak) {
      others = (1 + others) * std::exp(peak - x);
      peak = x;
    } else if (!std::isinf(x)) {
      others += std::exp(x - peak);
    }
    return peak + std::log1p(others);
  }

  double peak;
  double others;
};

}  // namespace

void LogCumSumExpOp::Infer(const Attributes& attributes, const Inputs& inputs, OutputFacts& outputs) {
  NormalAxis(attributes.axis, inputs[kX].rank);
  outputs.Set(kY, inputs[kX].element_type, inputs[kX].shape());
}

void LogCumSumExpOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                         Outputs& outputs) {
  const TensorView& x = inputs[kX];
  VisitFloatType(x.element_type, [&]<class T>(std::type_identity<T>) {
    ScanLines<T>(context, x, outputs.Make(kY), NormalAxis(attributes.axis, x.rank), false,
                 RunningLogSum{-std::numeric_limits<double>::infinity(), 0});
  });
}

}  // namespace opweave::ops
