// The ways to compute attention, and what they share. C is float or double, the type that they compute in.
#pragma once

#include <limits>
#include <memory>

#include "opweave/microkernels/attention.h"
#include "opweave/routines/attention/problem.h"
#include "opweave/routines/transposition.h"

namespace opweave::routines {

using microkernels::Matrix;

template <class C>
inline constexpr C kHiddenScore = -std::numeric_limits<C>::infinity();

/// The microkernels of one instruction set.
template <class C>
struct AttentionKernels : microkernels::AttentionMicrokernels<C> {
  explicit AttentionKernels(runtime::InstructionSet instruction_set)
      : microkernels::AttentionMicrokernels<C>(microkernels::AttentionFor<C>(instruction_set)),
        gemm(microkernels::GemmFor(runtime::kElementTypeOf<C>, instruction_set)),
        instruction_set(instruction_set) {}

  /// Rounds a length up to whole vectors.
  int64_t Padded(int64_t length) const { return (length + gemm.lanes - 1) & -gemm.lanes; }

  /// `load` for a block whose columns may lie along memory, with wider vectors where it only has to
  /// transpose.
  void LoadAnyLayout(const Matrix& from, int64_t rows, int64_t columns, C* to, int64_t stride) const {
    if (from.type == runtime::kElementTypeOf<C> && from.row_stride == 1 && columns == Padded(columns))
      return CopyTransposing(from.Transposed(), Matrix::Of(to, stride).Transposed(), columns, rows,
                             instruction_set);
    this->load(from, rows, columns, to, stride);
  }

  /// Rounds a dense tensor of C into one of the same shape.
  void StoreWhole(const runtime::Tensor& from, const runtime::TensorView& to) const {
    this->store(from.values<C>().data(), 0, 1, from.size(), {to.data, to.element_type, 0});
  }

  const microkernels::GemmMicrokernel& gemm;
  runtime::InstructionSet instruction_set;
};

/// One head of an operand of shape [batch, heads, length, size].
inline Matrix HeadOf(const runtime::Window& operand, int64_t batch, int64_t head) {
  Matrix matrix(operand.view().data, operand.view().element_type, operand.stride(2), operand.stride(3));
  matrix.data += (batch * operand.stride(0) + head * operand.stride(1)) * matrix.width;
  return matrix;
}

/// A modifier's worker, or none.
inline std::unique_ptr<runtime::TileWorker> WorkerOf(const runtime::TiledModifier* modifier) {
  return modifier != nullptr ? modifier->NewWorker() : nullptr;
}

/// Tile by tile, with an online softmax, as FlashAttention does.
template <class C>
struct TiledAttention {
  static runtime::TileGeometry GeometryOf(const AttentionKernels<C>& kernels,
                                          const AttentionProblem& problem);
  static void Run(const AttentionKernels<C>& kernels, const AttentionProblem& problem,
                  const runtime::TiledModifier* score_mod, const runtime::TiledModifier* prob_mod,
                  runtime::Team team, int64_t query_tile);
};

/// For a few queries and many keys. Threads split the keys, as in Flash-Decoding.
template <class C>
struct DecodingAttention {
  static constexpr int64_t kMostQueries = 8;

  static runtime::TileGeometry GeometryOf(const AttentionProblem& problem);
  static void Run(const AttentionKernels<C>& kernels, const AttentionProblem& problem,
                  const runtime::TiledModifier* score_mod, runtime::Team team);
};

/// Through the whole tensor of scores, for a modifier that needs it.
template <class C>
void RunPlainAttention(const AttentionKernels<C>& kernels, const AttentionProblem& problem,
                       runtime::Team team);

/// The soft cap and the masks of ONNX's Attention, as a modifier.
template <class C>
class StandardMaskModifier : public runtime::Modifier {
 public:
  StandardMaskModifier(const AttentionKernels<C>& kernels, const StandardMask& mask)
      : kernels_(kernels), mask_(mask) {}

  std::unique_ptr<runtime::TiledModifier> ForTiles(const runtime::TileGeometry& geometry,
                                                   std::string& obstacle) const override;
  void ApplyToWhole(runtime::Tensor& scores) const override;

 private:
  const AttentionKernels<C>& kernels_;
  const StandardMask& mask_;
};

extern template struct TiledAttention<float>;
extern template struct TiledAttention<double>;
extern template struct DecodingAttention<float>;
extern template struct DecodingAttention<double>;
extern template class StandardMaskModifier<float>;
extern template class StandardMaskModifier<double>;

}  // namespace opweave::routines
