#pragma once

#include <span>

#include "opweave/base/routine_call.h"
#include "opweave/op/dims.h"

namespace opweave::ops {

using namespace runtime;

/// The inputs of a handwritten operator, in the order of its spec. Their types have been checked.
/// Before a run, each has a type and a rank, but its lengths and elements may be unknown.
class Inputs {
 public:
  /// Before a run. The data of an input is null unless it is constant.
  Inputs(const OperatorRow& row, std::span<const TensorView> views, uint32_t disposable = 0)
      : row_(row), views_(views), disposable_(disposable) {}
  Inputs(const RoutineCall& call) : row_(call.row()), views_(call.inputs()), call_(&call) {}

  const OperatorRow& row() const { return row_; }

  /// Dense, unless the spec has the trait `reads_strides`. One that is left out, or is no tensor, has
  /// kUndefinedType.
  const TensorView& operator[](size_t input) const { return views_[input]; }
  std::span<const TensorView> views() const { return views_; }
  size_t size() const { return views_.size(); }

  bool Has(size_t input) const { return views_[input].element_type != kUndefinedType; }
  const char* NameOf(size_t input) const { return row_.inputs[std::min(input, row_.inputs.size() - 1)].name; }

  /// Whether the elements of each of these inputs can be read, or it is left out. Always so in a run.
  template <class... Positions>
  bool CanRead(Positions... inputs) const {
    return call_ != nullptr || (IsReadable(inputs) && ...);
  }

  /// For Prepare: whether nothing will read this constant once there is a State, so that it may be destroyed.
  bool IsDisposable(size_t input) const { return input < kMaxOperands && (disposable_ >> input & 1U) != 0; }

  /// An input as something to keep or pass on: a tensor, a sequence or nothing. For Run alone.
  Value ValueOf(size_t input) const { return call_->ValueOf(input); }
  /// The same for an input that Run is done with. If nothing else needs it, nothing else then refers to it.
  Value Take(size_t input) const { return call_->Take(input); }

 private:
  bool IsReadable(size_t input) const {
    const TensorView& view = views_[input];
    return !Has(input) || view.data != nullptr || (IsKnown(view.shape()) && CountOf(view.shape()) == 0);
  }

  const OperatorRow& row_;
  std::span<const TensorView> views_;
  const RoutineCall* call_ = nullptr;
  uint32_t disposable_ = 0;
};

}  // namespace opweave::ops
