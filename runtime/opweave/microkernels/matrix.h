#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "opweave/base/element_type.h"

namespace opweave::microkernels {

/// A matrix of any layout, whose element type is known at run time. Strides count elements.
struct Matrix {
  Matrix() = default;
  Matrix(const void* first, int32_t element_type, int64_t between_rows, int64_t between_columns = 1)
      : data(static_cast<std::byte*>(const_cast<void*>(first))),
        type(element_type),
        width(static_cast<int64_t>(runtime::ElementSize(element_type))),
        row_stride(between_rows),
        column_stride(between_columns) {}

  template <class T>
  static Matrix Of(const T* first, int64_t between_rows) {
    return {first, runtime::kElementTypeOf<T>, between_rows};
  }

  /// The part that starts at this element.
  Matrix From(int64_t row, int64_t column = 0) const {
    Matrix part = *this;
    part.data += (row * row_stride + column * column_stride) * width;
    return part;
  }

  Matrix Transposed() const {
    Matrix turned = *this;
    std::swap(turned.row_stride, turned.column_stride);
    return turned;
  }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }

  /// The bytes of some rows if they follow each other without a gap, and otherwise 0.
  int64_t DenseBytes(int64_t rows, int64_t columns) const {
    return row_stride == columns && column_stride == 1 ? rows * columns * width : 0;
  }

  std::byte* data = nullptr;
  int32_t type = runtime::kUndefinedType;
  int64_t width = 0;  ///< Of an element, in bytes.
  int64_t row_stride = 0;
  int64_t column_stride = 0;
};

}  // namespace opweave::microkernels
