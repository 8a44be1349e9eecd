#include <thread>

#include "opweave/opweave.h"
#include "support/assertions.h"
#include "support/test_tensors.h"

namespace opweave::testing {
namespace {

using namespace kernel;
using namespace runtime;

Tensor Floats(const Shape& shape) {
  return Reals(kFloat32, shape, std::vector<double>(ElementCount(shape), 2));
}

TEST(KernelClass, ReturnsOrFillsItsOutput) {
  const BitShift shift{KernelContext()};
  const Tensor x = Tensor::From<uint16_t>({2}, {8, 3});
  const Tensor one = Tensor::From<uint16_t>({}, {1});
  Tensor output(kUint16, {2});
  shift(x, one, BitShift::Direction::kRight, output);
  EXPECT_THAT(ValuesOf<uint16_t>(output), ElementsAre(4, 1));
  EXPECT_THAT(ValuesOf<uint16_t>(shift(x, one, BitShift::Direction::kLeft)), ElementsAre(16, 6));
}

TEST(KernelClass, TakesOptionalOperandsByName) {
  const KernelContext context;
  const Gemm gemm(context);
  const Tensor a = Tensor::From<float>({1, 2}, {1, 2});
  const Tensor c = Tensor::From<float>({1}, {100});
  EXPECT_EQ(gemm.Run({.a = a, .b = a, .c = c, .trans_b = 1, .alpha = 2}).values<float>()[0], 110);
  const Tensor y(kFloat32, {1, 1});
  gemm.Run({.a = a, .b = a, .trans_b = 1}, {.y = y});
  EXPECT_EQ(y.values<float>()[0], 5);
  EXPECT_THAT(ErrorOf([&] { gemm.Run({.a = a, .b = a, .trans_b = 1}, {.y = {}}); }),
              ::testing::HasSubstr("output y is required"));
}

TEST(KernelClass, FillsOnlyTheOptionalOutputsThatAreNamed) {
  const KernelContext context;
  const Tensor x = Tensor::From<float>({1, 2}, {1, 5});
  const Tensor y(kFloat32, {1, 2});
  const Tensor inverse(kFloat32, {1, 1});
  LayerNormalization(context).Run({.x = x, .scale = x, .epsilon = 0}, {.y = y, .inverse_deviation = inverse});
  EXPECT_THAT(y.values<float>(), ElementsAre(-1, 5));
  EXPECT_EQ(inverse.values<float>()[0], 0.5);

  const Tensor q = Tensor::From<float>({1, 1, 1, 2}, {1, 5});
  const Tensor attended(kFloat32, {1, 1, 1, 2});
  const Tensor scores(kFloat32, {1, 1, 1, 1});
  Attention(context).Run({.q = q, .k = q, .v = q, .scale = 1}, {.y = attended, .qk_matmul_output = scores});
  EXPECT_THAT(attended.values<float>(), ElementsAre(1, 5));
  EXPECT_EQ(scores.values<float>()[0], 26);
}

TEST(KernelClass, DoesNotFuseAProductWithASum) {
  // (1 + 2^-12)^2 needs 25 bits. Rounded first, it cancels exactly; an FMA would leave 2^-24.
  const Tensor factor = Reals(kFloat32, {100}, std::vector<double>(100, 1 + 0x1p-12));
  const Tensor addend = Reals(kFloat32, {}, {-1 - 0x1p-11});
  for (const InstructionSet set : platform::SupportedInstructionSets()) {
    EXPECT_EQ(ValuesOf<float>(MulAdd(KernelContext({.instruction_set = set}))(factor, factor, addend)),
              std::vector<float>(100, 0));
  }
}

TEST(KernelClass, NamesTheOperatorAndTheCauseOfAnError) {
  const Greater greater{KernelContext()};
  const Tensor x = Floats({2, 3});
  const auto into = [&](const Tensor& given) {
    Tensor output = given;
    return ErrorOf([&] { greater(x, x, output); });
  };
  const bool constant[6] = {};
  EXPECT_EQ(ErrorOf([&] { return greater(x, Floats({4})); }), "Greater: cannot broadcast x [2,3] with y [4]");
  EXPECT_EQ(ErrorOf([&] { return greater(x, Tensor(kInt32, {})); }),
            "Greater: inputs x (float32) and y (int32) must have the same type");
  EXPECT_THAT(ErrorOf([&] { return greater(Tensor(), x); }), HasSubstr("input x is required"));
  EXPECT_EQ(into(Floats({2, 3})), "Greater: output z must be bool, not float32");
  EXPECT_EQ(into(Tensor(kBool, {6})), "Greater: output z must have shape [2,3], not [6]");
  EXPECT_EQ(into(Tensor::Borrow(kBool, {2, 3}, constant)), "Greater: output z is read-only");
  EXPECT_EQ(ErrorOf([&] { return AddMul{KernelContext()}(x, x, x, 1); }),
            "AddMul: transposeMiddle needs a result of rank 4, but the inputs give [2,3]");
}

TEST(KernelClass, RefusesAnOutputThatWouldOverwriteUnreadInput) {
  std::vector<float> memory(300, 1);
  const auto part = [&](size_t first, const Shape& shape) {
    return Tensor::Borrow(kFloat32, shape, memory.data() + first);
  };
  const KernelContext context;
  Tensor output = part(0, {128});
  Tensor cube = part(0, {1, 4, 4, 8});
  Tensor other(kFloat32, {2, 128});
  const std::vector<std::function<void()>> unsafe = {
      [&] { NegXplus1{context}(part(1, {128}), output); },
      [&] { MulMulSigmoid{context}(Floats({128}), part(0, {1}), output); },
      [&] { AddMul{context}(cube, Floats({}), Floats({}), 1, cube); },
      [&] {
        AddSharedInput{context}(output, Floats({}), Floats({2, 1}), output, other);
      },
      [&] { AddSharedInput{context}(Floats({128}), Floats({}), Floats({}), output, output); }};
  for (const auto& call : unsafe) EXPECT_THAT(ErrorOf(call), HasSubstr("overlap"));
  EXPECT_EQ(memory, std::vector<float>(300, 1));
}

TEST(KernelClass, HandlesMoreThanTwoToTheThirtyOneElements) {
  if (!Exhaustive()) GTEST_SKIP() << "needs 4 GiB; make test-all runs it";
  const int64_t count = (int64_t{1} << 31) + 77;
  Tensor x(kUint8, {count});
  std::fill_n(x.mutable_values<uint8_t>().begin(), count, 1);
  x.mutable_values<uint8_t>().back() = 2;
  const Tensor y = BitwiseNot(KernelContext())(x);
  EXPECT_EQ(std::count(y.values<uint8_t>().begin(), y.values<uint8_t>().end(), 254), count - 1);
  EXPECT_EQ(y.values<uint8_t>().back(), 253);
}

TEST(Registration, IsIdempotentEvenAcrossThreads) {
  {
    const std::jthread threads[] = {std::jthread(RegisterKernelFunctions),
                                    std::jthread(RegisterKernelFunctions)};
  }
  const size_t entries = KernelDispatchTable().Entries().size();
  RegisterKernelFunctions();
  EXPECT_EQ(KernelDispatchTable().Entries().size(), entries);
  EXPECT_EQ(KernelDispatchTable().Find("ai.onnx", "Where", 21)->row, &Where::Row());
}

TEST(RunNode, ChecksAttributesAndTheOpset) {
  RegisterKernelFunctions();
  const std::vector inputs(2, Tensor::From<int8_t>({1}, {2}));
  const auto run = [&](const Attributes& attributes, int64_t opset = 28) {
    return RunNode({"BitShift", "", "shift", {"a", "b"}, {"c"}, attributes}, opset, inputs);
  };
  EXPECT_THAT(ValuesOf<int8_t>(run({{"direction", "LEFT"}}).at(0)), ElementsAre(8));
  EXPECT_EQ(ErrorOf([&] { run({}); }), "node 'shift' (BitShift): attribute 'direction' is required");
  EXPECT_THAT(ErrorOf([&] {
                run({{"direction", "UP"}});
              }),
              HasSubstr("must be one of 'LEFT', 'RIGHT', not 'UP'"));
  EXPECT_THAT(ErrorOf([&] { run({{"direction", int64_t{1}}}); }), HasSubstr("must be a string, not an int"));
  EXPECT_THAT(ErrorOf([&] {
                run({{"side", "LEFT"}});
              }),
              HasSubstr("unknown attribute 'side'; the operator takes direction"));
  EXPECT_THAT(ErrorOf([&] {
                run({{"direction", "LEFT"}}, 21);
              }),
              HasSubstr("int8 needs opset 28 or later, not 21"));
}

}  // namespace
}  // namespace opweave::testing
