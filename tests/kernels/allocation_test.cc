#include <atomic>
#include <cstdlib>
#include <new>
#include <utility>

#include "opweave/base/sample_data.h"
#include "opweave/opweave.h"
#include "support/assertions.h"
#include "support/failing_allocation.h"
#include "support/graphs.h"

namespace {

std::atomic<size_t> bytes_from_new{0};

}  // namespace

// Tensors take their memory from malloc; everything else in the library comes through here.
[[gnu::noinline]] void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  bytes_from_new += bytes;
  return opweave::testing::allocations_until_failure-- == 0 ? nullptr : std::malloc(bytes);
}

[[gnu::noinline]] void* operator new(size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }

namespace opweave::testing {
namespace {

using namespace runtime;

template <class Call>
size_t BytesAllocatedBy(const Call& call) {
  call();
  const size_t before = bytes_from_new;
  call();
  return bytes_from_new - before;
}

TEST(Allocation, ACallIntoTheCallersOutputAllocatesNothing) {
  const kernel::MulAdd kernel(KernelContext({.threads = 2}));
  const Tensor memory = SampleTensor(kFloat32, {1 << 20}, 1);
  const Tensor transposed = Tensor::Borrow(kFloat32, {1000, 1000}, memory.data(), {1, 1000});
  for (const Tensor& a :
       {SampleTensor(kFloat32, {64}, 1), SampleTensor(kFloat32, {300'000, 3}, 1), transposed}) {
    const Tensor row = SampleTensor(kFloat32, {a.shape().back()}, 2);
    Tensor output(kFloat32, a.shape());
    EXPECT_EQ(BytesAllocatedBy([&] { kernel(a, row, row, output); }), 0);
    // Shapes and the owner's control block; each further tensor would add as much again.
    EXPECT_EQ(BytesAllocatedBy([&] { std::ignore = kernel(a, row, row); }),
              BytesAllocatedBy([&] { Tensor(kFloat32, a.shape()); }));
  }
}

TEST(Allocation, ARowFormulaIntoTheCallersOutputAllocatesNothing) {
  const kernel::Softmax kernel(KernelContext({.threads = 1}));
  for (const Shape& shape : {Shape{300'000, 3}, Shape{1000, 777}}) {
    const Tensor input = SampleTensor(kFloat32, shape, 1);
    Tensor output(kFloat32, shape);
    EXPECT_EQ(BytesAllocatedBy([&] { kernel(input, -1, output); }), 0);
  }
}

/// A stack of small transformer-like layers, the last of them inside a Loop.
RuntimeSession Layers(int count) {
  std::vector<Node> nodes;
  const auto add_layer = [](std::vector<Node>& to, const std::string& x, const std::string& y) {
    to.insert(to.end(),
              {MakeNode("MatMul", {x, "w"}, {y + "p"}), MakeNode("Add", {y + "p", x}, {y + "s"}),
               MakeNode("Shape", {y + "s"}, {y + "d"}), MakeNode("Transpose", {y + "s"}, {y + "t"}),
               MakeNode("Reshape", {y + "t", y + "d"}, {y + "r"}), MakeNode("Softmax", {y + "r"}, {y + "m"}),
               MakeNode("Mul", {y + "m", x}, {y + "u"}), MakeNode("Neg", {y + "u"}, {y})});
  };
  for (int layer = 0; layer < count; ++layer) add_layer(nodes, Concat("x", layer), Concat("x", layer + 1));
  std::vector<Node> body;
  add_layer(body, "state", "next");
  nodes.push_back(MakeNode("Loop", {"trips", "", Concat("x", count)}, {"y"},
                           {{"body", Subgraph({"trip", "going", "state"}, {"going", "next"}, body)}}));
  Graph graph = MakeGraph({"x0"}, {"y"}, std::move(nodes));
  graph.initializers = {{"w", SampleTensor(kFloat32, {80, 80}, 2)}, {"trips", Integers({}, {count})}};
  return SessionOf(std::move(graph));
}

TEST(Allocation, ARepeatedRunAllocatesNothingForItsNodesOrItsTrips) {
  const RuntimeSession::Feeds feeds = {{"x0", SampleTensor(kFloat32, {5, 80}, 1)}};
  const auto bytes_for = [&feeds](int layers) {
    const RuntimeSession session = Layers(layers);
    return BytesAllocatedBy([&] { session.Run(feeds); });
  };
  // Each new buffer would show as its owner's control block.
  EXPECT_EQ(bytes_for(20), bytes_for(3));
}

TEST(Allocation, AFailureAtAnyPointLeavesTheSessionUsable) {
  const RuntimeSession::Feeds feeds = {{"x0", SampleTensor(kFloat32, {5, 80}, 1)}};
  const RuntimeSession::Feeds others = {{"x0", SampleTensor(kFloat32, {2, 80}, 1)}};
  const RuntimeSession session = Layers(1);
  const Tensor expected = session.Run(feeds)[0];
  int failures = 0;
  for (bool has_failed = true; has_failed; ++failures) {
    // A failure takes the session's buffers and plans with it, so the next run makes them all again.
    EXPECT_THROW(session.Run({{"x0", SampleTensor(kFloat32, {1}, 1)}}), Error);
    allocations_until_failure = failures;
    try {
      session.Run(others);
    } catch (const std::exception& error) {
      EXPECT_THAT(error.what(), ::testing::ContainsRegex("bad_alloc|out of memory|cannot allocate"));
    }
    has_failed = std::exchange(allocations_until_failure, -1) < 0;
    ASSERT_TRUE(IdenticalTensors(session.Run(feeds)[0], expected)) << "after allocation " << failures;
  }
  EXPECT_GT(failures, 50);
}

}  // namespace
}  // namespace opweave::testing
