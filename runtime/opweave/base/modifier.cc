#include "opweave/base/modifier.h"

#include <cstring>
#include <limits>

#include "opweave/base/convert.h"
#include "opweave/base/error.h"

namespace opweave::runtime {
namespace {

Uniformity KindOfElement(const std::byte* element, int32_t element_type) {
  return VisitElementType(element_type, [element]<class T>(std::type_identity<T>) {
    if constexpr (std::is_same_v<T, bool>) {
      return *element != std::byte{0} ? Uniformity::kTrue : Uniformity::kFalse;
    } else if constexpr (std::floating_point<scalar::Computed<T>>) {
      const double value = scalar::Widened(*reinterpret_cast<const T*>(element));
      if (value == 0) return Uniformity::kZero;
      return value == -std::numeric_limits<double>::infinity() ? Uniformity::kMinusInfinity
                                                               : Uniformity::kMixed;
    } else {
      return Uniformity::kMixed;
    }
  });
}

}  // namespace

void CheckModified(const Tensor& modified, int32_t element_type, Dims shape) {
  if (HostView(modified).element_type == element_type && SameShape(modified.shape(), shape)) return;
  Fail("it must keep the type and shape, ", ElementTypeName(element_type), " ", ShapeText(shape),
       ", but gave ", ElementTypeName(modified.element_type()), " ", ShapeText(modified.shape()));
}

Uniformity UniformityOf(const std::byte* data, int32_t element_type, int64_t rows, int64_t columns,
                        int64_t row_stride) {
  const Uniformity first = KindOfElement(data, element_type);
  const size_t width = ElementSize(element_type);
  // A row that equals itself moved by one element holds one value.
  if (first == Uniformity::kMixed || std::memcmp(data, data + width, (columns - 1) * width) != 0)
    return Uniformity::kMixed;
  for (int64_t row = 1; row < rows && row_stride != 0; ++row) {
    if (std::memcmp(data, data + row * row_stride, columns * width) != 0) return Uniformity::kMixed;
  }
  return first;
}

std::string& LastAttentionPath() {
  thread_local std::string path;
  return path;
}

}  // namespace opweave::runtime
