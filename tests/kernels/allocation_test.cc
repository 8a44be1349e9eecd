#include <atomic>
#include <cstdlib>
#include <new>

#include "opweave/base/sample_data.h"
#include "opweave/opweave.h"
#include "support/assertions.h"

namespace {

std::atomic<size_t> bytes_from_new{0};

}  // namespace

// Tensors take their memory from malloc; everything else in the library comes through here.
[[gnu::noinline]] void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  bytes_from_new += bytes;
  return std::malloc(bytes);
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
    EXPECT_EQ(BytesAllocatedBy([&] { kernel(a, row, row); }),
              BytesAllocatedBy([&] { Tensor(kFloat32, a.shape()); }));
  }
}

}  // namespace
}  // namespace opweave::testing
