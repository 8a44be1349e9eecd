// Moves floats between the type that they are stored in and the one that they are computed in.
#pragma once

#include <cstring>

#include "opweave/memory/byte_copy.h"
#include "opweave/microkernels/conversion.h"
#include "opweave/op/context.h"

namespace opweave::routines {

/// Returns visit(std::type_identity<Real>()) with double for float64, and with float for any other type.
template <class Visitor>
decltype(auto) VisitReal(int32_t type, const Visitor& visit) {
  return type == runtime::kFloat64 ? visit(std::type_identity<double>()) : visit(std::type_identity<float>());
}

/// Converts from one type of float to another, or copies if they are the same.
class RunConverter {
 public:
  RunConverter(int32_t from, int32_t to, runtime::InstructionSet instruction_set)
      : convert_(from != to ? microkernels::ConversionFor(from, to, instruction_set) : nullptr),
        from_width_(static_cast<int64_t>(runtime::ElementSize(from))),
        to_width_(static_cast<int64_t>(runtime::ElementSize(to))) {}

  /// The positions count elements.
  void operator()(const void* source, int64_t source_at, void* target, int64_t target_at,
                  int64_t count) const {
    if (count == 0) return;
    const std::byte* from = static_cast<const std::byte*>(source) + source_at * from_width_;
    std::byte* to = static_cast<std::byte*>(target) + target_at * to_width_;
    if (convert_ != nullptr) return convert_(from, from_width_, to, to_width_, count);
    runtime::CopyBytes(from, count * to_width_, to);
  }

 private:
  microkernels::ConversionMicrokernel convert_;
  int64_t from_width_;
  int64_t to_width_;
};

/// Between views of one shape, with any strides and of any types of float.
void CopyFloats(const runtime::TensorView& source, const runtime::TensorView& target,
                runtime::InstructionSet instruction_set, runtime::Team team);

inline void CopyFloats(const ops::Context& context, const runtime::TensorView& source,
                       const runtime::TensorView& target) {
  CopyFloats(source, target, context.instruction_set(), context.TeamFor(target));
}

/// Whether it is dense, with or without explicit strides.
inline bool IsRowMajor(const runtime::TensorView& view) {
  return view.strides == nullptr || runtime::IsDense(view.shape(), view.strides);
}

}  // namespace opweave::routines
