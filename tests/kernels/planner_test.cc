// Random shapes, strides and schedules against plain index arithmetic.
#include <algorithm>
#include <numeric>
#include <random>

#include "opweave/opweave.h"
#include "opweave/pipeline/blocks.h"
#include "support/assertions.h"
#include "support/test_tensors.h"

namespace opweave::testing {
namespace {

using namespace runtime;

class Planner : public ::testing::Test {
 protected:
  template <class T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  }

  Shape RandomShape(size_t rank) {
    Shape shape(rank);
    do {
      for (int64_t& dim : shape) dim = Pick<int64_t>({1, 2, 3, 3, 5, 16, 33, 64, 70, 129, 600, 2500});
    } while (ElementCount(shape) > 40'000);
    return shape;
  }

  Shape PartOf(Shape shape) {
    if (random() % 2 == 0) return shape;
    for (int64_t& dim : shape) dim = random() % 2 == 0 ? dim : 1;
    shape.erase(shape.begin(), shape.begin() + static_cast<int64_t>(random() % (shape.size() + 1) / 2));
    return shape;
  }

  /// Half the time dense; otherwise with permuted, padded, stepped or reversed axes.
  Tensor RandomLayout(int32_t type, const Shape& shape) {
    const bool dense = random() % 2 == 0;
    std::vector<size_t> inner_first(shape.size());
    std::iota(inner_first.rbegin(), inner_first.rend(), 0);
    if (!dense && random() % 2 == 0) std::shuffle(inner_first.begin(), inner_first.end(), random);
    Shape strides(shape.size());
    int64_t span = 1;
    int64_t first = 0;
    for (const size_t axis : inner_first) {
      strides[axis] = span + (dense ? 0 : Pick({0, 0, 1}));
      span += strides[axis] * (shape[axis] - 1);
      if (dense || random() % 4 != 0) continue;
      first += strides[axis] * (shape[axis] - 1);
      strides[axis] = -strides[axis];
    }
    const auto memory = std::make_shared<Tensor>(TightTensor(type, {span}, random() % 3));
    FillRandomly(*memory, random);
    return Tensor::Borrow(type, shape, ElementAt(*memory, first), strides, memory);
  }

  BoundOperator RandomSchedule(const OperatorRow& row) {
    const auto sets = platform::SupportedInstructionSets();
    const CpuTuning tuning{Pick<int64_t>({0, INT64_MAX}), Pick<int64_t>({64, 5000, 1 << 20}),
                           Pick<int64_t>({0, INT64_MAX})};
    return {row, sets[random() % sets.size()], pool.get(), std::vector(row.variants.size(), tuning)};
  }

  static Tensor Expanded(const Tensor& tensor, const Shape& shape) {
    const Tensor dense = tensor.Clone();
    Tensor whole(tensor.element_type(), shape);
    for (int64_t index = 0; index < whole.size(); ++index)
      CopyElement(dense, BroadcastIndex(index, shape, dense.shape()), whole, index);
    return whole;
  }

  std::mt19937_64 random{7};
  std::shared_ptr<Executor> pool = platform::SharedThreadPool(3);
};

TEST_F(Planner, SelectsTheRightElementsInAnyLayout) {
  for (int round = 0; round < (Exhaustive() ? 30'000 : 1500); ++round) {
    const int32_t type = Pick<int32_t>({kUint8, kFloat16, kFloat32, kFloat32, kInt64, kString});
    const Shape shape = RandomShape(random() % 5);
    std::vector<Shape> shapes = {PartOf(shape), PartOf(shape), PartOf(shape)};
    const size_t whole = 1 + random() % 2;
    shapes[whole] = shape;
    const std::vector inputs = {RandomLayout(kBool, shapes[0]), RandomLayout(type, shapes[1]),
                                RandomLayout(type, shapes[2])};
    const Tensor condition = Expanded(inputs[0], shape);
    const Tensor yes = Expanded(inputs[1], shape);
    const Tensor expected = Expanded(inputs[2], shape);
    for (int64_t index = 0; index < expected.size(); ++index) {
      if (*static_cast<uint8_t*>(ElementAt(condition, index)) != 0) CopyElement(yes, index, expected, index);
    }
    const Tensor output = random() % 3 == 0 ? inputs[whole] : RandomLayout(type, shape);
    RandomSchedule(kernel::Where::Row())
        .Run(std::array{inputs[0].view(), inputs[1].view(), inputs[2].view()}, nullptr,
             std::array{output.view()});
    ASSERT_TRUE(IdenticalTensors(output, expected)) << "round " << round << ", shape " << ShapeText(shape);
  }
}

// Unlike a selection, this gives a wrong result if an element is computed twice in place.
TEST_F(Planner, ComputesEachElementOnceInPlace) {
  for (int round = 0; round < (Exhaustive() ? 30'000 : 1500); ++round) {
    const int32_t type = Pick<int32_t>({kUint8, kUint32});
    const Shape shape = RandomShape(random() % 5);
    const Tensor x = RandomLayout(type, shape);
    const Tensor y = RandomLayout(type, PartOf(shape));
    const Tensor expected = x.Clone();
    const Tensor mask = Expanded(y, shape);
    for (size_t byte = 0; byte < expected.size_bytes(); ++byte)
      expected.view().bytes()[byte] ^= mask.view().bytes()[byte];
    RandomSchedule(kernel::BitwiseXor::Row())
        .Run(std::array{x.view(), y.view()}, nullptr, std::array{x.view()});
    ASSERT_TRUE(IdenticalTensors(x, expected)) << "round " << round << ", shape " << ShapeText(shape);
  }
}

TEST_F(Planner, StreamsShortRowsThatEndInsideCacheLines) {
  for (int round = 0; round < 200; ++round) {
    const auto columns = Pick<int64_t>({3, 65, 100, 1000, 1024, 5001, 16'383});
    const Shape shape = {100'000 / columns + Pick({0, 1, 2}), columns};
    const Tensor x = RandomLayout(kUint8, shape);
    const Tensor y = RandomLayout(kUint8, Pick<Shape>({{columns}, {shape[0], 1}}));
    const Tensor memory(kUint8, {x.size() + 128});
    FillRandomly(memory, random);
    const auto first = Pick<int64_t>({0, 1, 16, 63});
    const Tensor expected = memory.Clone();
    const Tensor left = x.Clone();
    const Tensor right = Expanded(y, shape);
    for (int64_t at = 0; at < x.size(); ++at)
      expected.view().bytes()[first + at] = left.view().bytes()[at] ^ right.view().bytes()[at];
    const Tensor output = Tensor::Borrow(kUint8, shape, ElementAt(memory, first));
    const OperatorRow& row = kernel::BitwiseXor::Row();
    const CpuTuning streaming{Pick<int64_t>({0, INT64_MAX}), 1 << 20, 0};
    const auto sets = platform::SupportedInstructionSets();
    BoundOperator(row, sets[random() % sets.size()], pool.get(), std::vector(row.variants.size(), streaming))
        .Run(std::array{x.view(), y.view()}, nullptr, std::array{output.view()});
    ASSERT_TRUE(IdenticalTensors(memory, expected)) << "round " << round << ", shape " << ShapeText(shape);
  }
}

// Each thread of a pool starts with consecutive tasks.
TEST(Shares, GiveEachThreadAboutHalfOfTheElements) {
  static std::vector<int64_t> elements_of_task;
  struct CountingExecutor : RecordingExecutor {
    void Run(size_t count, Task task) override {
      for (size_t index = 0; index < count; ++index) {
        elements_of_task.push_back(0);
        task(index);
      }
    }
  } executor;
  const Loop counter{[](const LoopCall& call) { elements_of_task.back() += call.rows * call.columns; }, 16};
  for (const Shape& shape :
       {Shape{1, 1024, 1024}, Shape{3, 250, 1024}, Shape{5, 1, 70'000}, Shape{1, 7, 9999}}) {
    const Tensor x(kUint8, shape);
    const Tensor row(kUint8, {shape[0], 1, shape[2]});
    const std::array inputs = {x.view(), row.view()};
    const std::array outputs = {x.view()};
    for (const int64_t tasks_per_thread : {1, 2, 3, 5}) {
      elements_of_task.clear();
      const CpuTuning tuning{0, DivideUp(3 * x.size(), 2 * tasks_per_thread), INT64_MAX};
      RunPass({counter, nullptr, inputs, outputs, shape, {}}, tuning, &executor);
      ASSERT_EQ(elements_of_task.size(), 2 * tasks_per_thread);
      const int64_t first =
          std::reduce(elements_of_task.begin(), elements_of_task.begin() + tasks_per_thread);
      EXPECT_NEAR(static_cast<double>(first) / static_cast<double>(x.size()), 0.5, 0.05) << ShapeText(shape);
    }
  }
}

}  // namespace
}  // namespace opweave::testing
