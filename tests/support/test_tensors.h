// Tensors for tests.
#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "opweave/base/tensor.h"

namespace opweave::testing {

using runtime::Shape;
using runtime::Tensor;
using enum runtime::ElementType;

/// Rounds the values to any floating-point type.
Tensor Reals(int32_t element_type, Shape shape, const std::vector<double>& values);

bool IsReal(int32_t element_type);

/// Elements of a dense tensor, by row-major index.
void* ElementAt(const Tensor& tensor, int64_t index);
double RealAt(const Tensor& tensor, int64_t index);
std::string TextAt(const Tensor& tensor, int64_t index);

/// A tensor that ends where its allocation does, so that AddressSanitizer sees any overrun, and that
/// starts `offset` elements into it, so that its alignment varies.
Tensor TightTensor(int32_t element_type, const Shape& shape, size_t offset = 0);

/// The values of a type at which code goes wrong: zeros, limits, subnormals, infinities, NaNs with
/// payloads, shift counts around the width, and bools other than 0 and 1.
Tensor SpecialValues(int32_t element_type);

void CopyElement(const Tensor& source, int64_t from, const Tensor& target, int64_t to);

/// Fills a dense tensor with a mix of ordinary values, random bits and special values.
void FillRandomly(const Tensor& tensor, std::mt19937_64& random);

/// The row-major index in a tensor of shape `from` that broadcasts to `index` in one of shape `to`.
int64_t BroadcastIndex(int64_t index, const Shape& to, const Shape& from);

/// Throws Error unless two results differ only as another order of sums would make them. That is bounded for
/// samples, which hold a few hundred values of up to 4 in a row.
void RequireEqualButForRounding(const Tensor& actual, const Tensor& expected);

template <class T>
std::vector<T> ValuesOf(const Tensor& tensor) {
  const Tensor dense = tensor.Clone();
  return {dense.values<T>().begin(), dense.values<T>().end()};
}

}  // namespace opweave::testing
