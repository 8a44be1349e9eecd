// The base of every generated kernel class.
#pragma once

#include <array>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "opweave/base/error.h"
#include "opweave/call/bound_operator.h"
#include "opweave/dispatch/kernel_context.h"

/// A tensor that was meant as the output can be taken for an optional input, which leaves it unwritten.
#define OPWEAVE_RETURNS_RESULT \
  [[nodiscard(                 \
      "this call returns its result; to fill a tensor, give every input first, with {} for one left out")]]

namespace opweave::runtime {

/// Binds a row to a context's threads, instruction set and tuning values. The context, or a copy,
/// must outlive the result.
BoundOperator BindOperator(const OperatorRow& row, const KernelContext& context,
                           int64_t opset = kLatestOpset);

}  // namespace opweave::runtime

namespace opweave::kernel {

using runtime::KernelContext;
using runtime::Tensor;
using runtime::Value;

/// The inputs of a call whose last input is variadic.
std::vector<Value> Followed(std::vector<Value> fixed, const std::vector<Tensor>& variadic);

/// An empty value stands for an optional input that is left out.
std::vector<Value> CallWithValues(const runtime::BoundOperator& bound, const std::vector<Value>& inputs,
                                  const runtime::AttributeValue* attributes);

std::vector<Tensor> TensorsOf(const std::vector<Value>& values);

template <size_t kCount>
std::array<Tensor, kCount> TensorsOf(const std::vector<Value>& values) {
  std::array<Tensor, kCount> tensors;
  for (size_t index = 0; index < kCount; ++index) tensors[index] = values[index].tensor();
  return tensors;
}

/// An attribute without a default: a call that leaves it out does not compile.
template <class T>
struct Required {
  Required(T given) : value(std::move(given)) {}
  Required(const char* text) requires std::is_same_v<T, std::string_view> : value(text) {}
  template <class List = T>
  Required(std::initializer_list<typename List::value_type> items) : value(items) {}

  operator const T&() const { return value; }

  T value;
};

class KernelBase {
 public:
  explicit KernelBase(const KernelContext& ctx) : context_(ctx) {}

  const KernelContext& context() const { return context_; }

 private:
  KernelContext context_;
};

/// A kernel that a spec describes. Its calls are const and may come from several threads at once. They throw
/// opweave::Error, and leave the outputs untouched, for a wrong type, shape or overlap.
class OperatorKernel : public KernelBase {
 protected:
  using Inputs = std::initializer_list<runtime::TensorView>;
  using Attributes = std::initializer_list<runtime::AttributeValue>;

  OperatorKernel(const KernelContext& ctx, const runtime::OperatorRow& row)
      : KernelBase(ctx), operator_(runtime::BindOperator(row, ctx)) {}

  template <size_t kOutputs>
  std::array<Tensor, kOutputs> Compute(Inputs inputs, Attributes attributes) const {
    std::array<Tensor, kOutputs> outputs;
    ComputeNew(inputs, attributes, outputs);
    return outputs;
  }

  void Fill(Inputs inputs, Attributes attributes, std::initializer_list<Tensor*> outputs) const;

  /// These two take any number of inputs, and values that are not tensors. Results may share an input's
  /// memory.
  std::vector<Value> Call(const std::vector<Value>& inputs, Attributes attributes) const;
  void FillFrom(const std::vector<Value>& inputs, Attributes attributes,
                const std::vector<Tensor>& outputs) const;

 private:
  void ComputeNew(Inputs inputs, Attributes attributes, std::span<Tensor> outputs) const;

  runtime::BoundOperator operator_;
};

}  // namespace opweave::kernel
