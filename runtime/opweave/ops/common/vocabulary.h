#pragma once

#include <span>
#include <string_view>
#include <unordered_map>

#include "opweave/op/contract.h"

namespace opweave::ops {

/// A list attribute as a tensor.
template <class T>
Tensor ListAsTensor(std::span<const T> list) {
  using Element = std::conditional_t<std::is_same_v<T, std::string_view>, std::string, T>;
  return Tensor::From<Element>({std::ssize(list)}, list);
}

/// The one of two list attributes that a node gives. Throws if it gives both or neither.
Tensor EitherList(const char* numbers_name, std::span<const int64_t> numbers, const char* texts_name,
                  std::span<const std::string_view> texts);

/// Finds strings or numbers in a list of them. NaN matches NaN, and of equal keys the last counts.
class Vocabulary {
 public:
  explicit Vocabulary(Tensor keys);

  int64_t size() const { return keys_.size(); }

  /// Writes the position of each element of a dense tensor, or size() for one that is not there. Floats are
  /// rounded toward zero to meet integer keys. Throws if only one of the two has strings.
  void Find(const TensorView& x, int64_t* positions) const;

 private:
  Tensor keys_;
  std::unordered_map<std::string_view, int64_t> texts_;
  std::unordered_map<uint64_t, int64_t> numbers_;
};

/// Replaces keys by values.
class Translation {
 public:
  /// `fallback` has one element, of the values' type. Throws unless there are as many keys as values.
  Translation(Tensor keys, const Tensor& values, const Tensor& fallback);

  /// Fills the first output.
  void Apply(const Context& context, const TensorView& x, Outputs& outputs) const;

 private:
  Vocabulary keys_;
  Tensor values_;  ///< With the fallback at the end.
};

/// For the operators that translate strings to int64 or back, by the type of their input.
class TwoWayTranslation {
 public:
  TwoWayTranslation(std::span<const std::string_view> texts, std::span<const int64_t> numbers,
                    std::string_view default_text, int64_t default_number);

  static void Infer(const TensorView& x, OutputFacts& outputs) {
    outputs.Set(0, x.element_type == kString ? kInt64 : kString, x.shape());
  }

  void Apply(const Context& context, const TensorView& x, Outputs& outputs) const {
    (x.element_type == kString ? to_numbers_ : to_texts_).Apply(context, x, outputs);
  }

 private:
  Translation to_numbers_;
  Translation to_texts_;
};

}  // namespace opweave::ops
