#include "opweave/ops/indexing/cum_prod.h"

#include <utility>

#include "opweave/ops/common/numbers.h"
#include "opweave/ops/common/scans.h"

namespace opweave::ops {
namespace {

template <class C>
struct RunningProduct {
  C Take(C x) {
    const C before = std::exchange(product, product * x);
    return exclusive ? before : product;
  }

  C product;
  bool exclusive;
};

}  // namespace

void CumProdOp::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  RequireOneElement(inputs, kAxis);
  if (inputs.CanRead(kAxis)) NormalAxis(ReadInteger(inputs, kAxis), inputs[kX].rank);
  outputs.Set(kY, inputs[kX].element_type, inputs[kX].shape());
}

void CumProdOp::Run(const Context& context, const Attributes& attributes, const Inputs& inputs,
                    Outputs& outputs) {
  const TensorView& x = inputs[kX];
  const auto multiply = [&]<class T>(std::type_identity<T>) {
    ScanLines<T>(context, x, outputs.Make(kY), NormalAxis(ReadInteger(inputs, kAxis), x.rank),
                 attributes.reverse, RunningProduct<scalar::Computed<T>>{1, attributes.exclusive});
  };
  if (IsFloatType(x.element_type)) return VisitFloatType(x.element_type, multiply);
  // Unsigned products wrap as signed ones should.
  ElementSize(x.element_type) == 4 ? multiply(std::type_identity<uint32_t>())
                                   : multiply(std::type_identity<uint64_t>());
}

}  // namespace opweave::ops
