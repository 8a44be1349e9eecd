// A program's own kernels win over any built-in one that came after the first release.
#include <opweave/opweave.h>

#include "support/assertions.h"

namespace {

using namespace opweave::runtime;

void RegisterOwn(const std::string& name, int64_t since) {
  RegisterKernelFn("", name, since, [](const Node&, int64_t, const KernelContext&) -> NodeFunction {
    return [](std::span<const Tensor* const>, std::span<Tensor>) {};
  });
}

bool IsOwn(const std::string& name, int64_t opset) {
  return KernelDispatchTable().Find("", name, opset)->row == nullptr;
}

TEST(OwnKernels, WinOverLaterBuiltInsButNotOverThoseOfTheFirstRelease) {
  opweave::kernel::RegisterKernelFunctions();
  RegisterOwn("ThresholdedRelu", 1);
  EXPECT_TRUE(IsOwn("ThresholdedRelu", 9));
  EXPECT_FALSE(IsOwn("ThresholdedRelu", 10));
  RegisterOwn("LayerNormalization", 5);
  EXPECT_FALSE(IsOwn("LayerNormalization", 4));
  EXPECT_TRUE(IsOwn("LayerNormalization", 5) && IsOwn("LayerNormalization", 21));
  EXPECT_THROW(RegisterOwn("Neg", KernelDispatchTable().Find("", "Neg", 21)->since), opweave::Error);
}

}  // namespace
