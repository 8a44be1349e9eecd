#include "opweave/memory/scratch.h"

#include <vector>

#include "opweave/base/tensor.h"

namespace opweave::runtime {
namespace {

constexpr size_t kLargestKeptBlock = size_t{8} << 20;

/// A block per depth of nesting.
struct ScratchStack {
  std::vector<Tensor> blocks;
  size_t depth = 0;
};

thread_local ScratchStack scratch_stack;

}  // namespace

ScratchBytes::ScratchBytes(size_t bytes) {
  auto& [blocks, depth] = scratch_stack;
  if (depth == blocks.size()) blocks.emplace_back();
  if (blocks[depth].size_bytes() < bytes) {
    blocks[depth] = {};
    blocks[depth] = Tensor(kUint8, {static_cast<int64_t>(bytes)});
  }
  data_ = blocks[depth++].view().bytes();
}

ScratchBytes::~ScratchBytes() {
  Tensor& block = scratch_stack.blocks[--scratch_stack.depth];
  if (block.size_bytes() > kLargestKeptBlock) block = {};
}

}  // namespace opweave::runtime
