// Calls two kernels, and then runs the model that is named on the command line with x as its input.
#include <opweave/opweave.h>

#include <iostream>

int main(int argc, char** argv) try {
  using namespace opweave;
  using runtime::Tensor;

  const runtime::KernelContext context({.threads = 2});
  const Tensor x = Tensor::From<float>({4}, {-2, -1, 1, 2});
  const Tensor zero = Tensor::From<float>({}, {0});
  const Tensor positive = kernel::Greater(context)(x, zero);
  Tensor relu(runtime::kFloat32, x.shape());
  kernel::Where{context}(positive, x, zero, relu);
  for (const float value : relu.values<float>()) std::cout << value << ' ';

  if (argc > 1) {
    kernel::RegisterKernelFunctions();
    if (const auto warning = runtime::LoadTuningCache().warning) std::cerr << *warning << '\n';
    const runtime::RuntimeSession session(runtime::LoadModel(argv[1]), context);
    const std::vector<Tensor> outputs = session.Run({{"x", x}});
    for (const float value : outputs.at(0).values<float>()) std::cout << value << ' ';
  }
  std::cout << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
