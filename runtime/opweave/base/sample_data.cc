#include "opweave/base/sample_data.h"

#include <algorithm>
#include <random>
#include <utility>

namespace opweave::runtime {
namespace {

template <class T>
T Sample(uint64_t random) {
  const float real = static_cast<float>(random % 65536) / 8192 - 4;
  if constexpr (kIsHalf<T>) {
    return T::From(real);
  } else if constexpr (std::is_floating_point_v<T>) {
    return real;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return std::to_string(random % 8);
  } else {
    return static_cast<T>(random % (std::is_same_v<T, bool> ? 2 : 8));
  }
}

}  // namespace

Tensor SampleTensor(int32_t element_type, Shape shape, uint64_t seed) {
  // Repeating a stretch of prime length is far quicker than drawing every element.
  constexpr size_t kPeriod = 65521;
  Tensor tensor(element_type, std::move(shape));
  VisitElementType(element_type, [&]<class T>(std::type_identity<T>) {
    const std::span<T> values = tensor.mutable_values<T>();
    std::mt19937_64 random(seed);
    std::generate_n(values.begin(), std::min(kPeriod, values.size()), [&] { return Sample<T>(random()); });
    for (size_t start = kPeriod; start < values.size(); start += kPeriod) {
      std::copy_n(values.begin(), std::min(kPeriod, values.size() - start), values.subspan(start).begin());
    }
  });
  return tensor;
}

}  // namespace opweave::runtime
