#include "support/test_tensors.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>

#include "opweave/base/error.h"

namespace opweave::testing {
namespace {

using namespace runtime;

template <class T>
constexpr bool kIsReal = std::is_floating_point_v<T> || kIsHalf<T>;

void SetReal(const Tensor& tensor, int64_t index, double value) {
  VisitElementType(tensor.element_type(), [&]<class T>(std::type_identity<T>) {
    if constexpr (kIsHalf<T>) *static_cast<T*>(ElementAt(tensor, index)) = T::From(static_cast<float>(value));
    if constexpr (std::is_floating_point_v<T>)
      *static_cast<T*>(ElementAt(tensor, index)) = static_cast<T>(value);
  });
}

void SetBits(const Tensor& tensor, int64_t index, uint64_t bits) {
  std::memcpy(ElementAt(tensor, index), &bits, ElementSize(tensor.element_type()));
}

Tensor FromBits(int32_t element_type, const std::vector<uint64_t>& patterns, size_t spare = 0) {
  Tensor tensor(element_type, {static_cast<int64_t>(patterns.size() + spare)});
  for (size_t index = 0; index < patterns.size(); ++index)
    SetBits(tensor, static_cast<int64_t>(index), patterns[index]);
  return tensor;
}

Tensor SpecialReals(int32_t element_type) {
  const size_t width = 8 * ElementSize(element_type);
  const int mantissa = element_type == kFloat16 ? 10 : element_type == kBfloat16 ? 7 : width == 32 ? 23 : 52;
  const uint64_t sign = uint64_t{1} << (width - 1);
  const uint64_t smallest_normal = uint64_t{1} << mantissa;
  const uint64_t infinity = sign - smallest_normal;
  std::vector<uint64_t> patterns;
  for (const uint64_t bits : {uint64_t{0}, uint64_t{1}, smallest_normal - 1, smallest_normal, infinity - 1,
                              infinity, infinity + 1, infinity + smallest_normal / 2 + 5}) {
    patterns.insert(patterns.end(), {bits, bits | sign});
  }
  const std::vector<double> numbers = {1, -1, 0.1, 0.5, -0.5, 0.49999997, 1.5, 2.5, 3, -17, 88, -100, 1e10};
  Tensor tensor = FromBits(element_type, patterns, numbers.size());
  for (size_t index = 0; index < numbers.size(); ++index) {
    SetReal(tensor, static_cast<int64_t>(patterns.size() + index), numbers[index]);
  }
  return tensor;
}

}  // namespace

bool IsReal(int32_t element_type) {
  return VisitElementType(element_type, []<class T>(std::type_identity<T>) { return kIsReal<T>; });
}

Tensor Reals(int32_t element_type, Shape shape, const std::vector<double>& values) {
  Tensor tensor(element_type, std::move(shape));
  for (int64_t index = 0; index < tensor.size(); ++index) SetReal(tensor, index, values.at(index));
  return tensor;
}

void* ElementAt(const Tensor& tensor, int64_t index) {
  return tensor.view().bytes() + index * static_cast<int64_t>(ElementSize(tensor.element_type()));
}

double RealAt(const Tensor& tensor, int64_t index) {
  return VisitElementType(tensor.element_type(), [&]<class T>(std::type_identity<T>) -> double {
    if constexpr (kIsHalf<T>) return static_cast<const T*>(ElementAt(tensor, index))->ToFloat();
    if constexpr (std::is_floating_point_v<T>) return *static_cast<const T*>(ElementAt(tensor, index));
    Fail("not a floating-point tensor");
  });
}

std::string TextAt(const Tensor& tensor, int64_t index) {
  if (tensor.element_type() == kString) return tensor.values<std::string>()[index];
  uint64_t bits = 0;
  std::memcpy(&bits, ElementAt(tensor, index), ElementSize(tensor.element_type()));
  return Concat(std::hex, "0x", bits,
                IsReal(tensor.element_type()) ? Concat(" (", RealAt(tensor, index), ")") : "");
}

Tensor TightTensor(int32_t element_type, const Shape& shape, size_t offset) {
  if (element_type == kString) return {kString, shape};
  const size_t width = ElementSize(element_type);
  const auto memory = std::make_shared<std::vector<uint8_t>>((ElementCount(shape) + offset) * width, 0xA5);
  return Tensor::Borrow(element_type, shape, memory->data() + offset * width, {}, memory);
}

Tensor SpecialValues(int32_t element_type) {
  if (IsReal(element_type)) return SpecialReals(element_type);
  if (element_type == kBool) return FromBits(kBool, {0, 1, 2, 0x80, 0xFF});
  if (element_type == kString) {
    return Tensor::From<std::string>({5},
                                     {"", "a", std::string("a\0b", 3), "\xC3\xA9", std::string(40, 'w')});
  }
  const uint64_t width = 8 * ElementSize(element_type);
  const uint64_t sign = uint64_t{1} << (width - 1);
  return FromBits(element_type,
                  {0, 1, 2, 3, 7, width - 1, width, width + 1, 2 * width, sign - 2, sign - 1, sign, sign + 1,
                   ~uint64_t{0}, ~uint64_t{1}, ~uint64_t{6}, (uint64_t{1} << 53) + 1, uint64_t{1} << 32});
}

void CopyElement(const Tensor& source, int64_t from, const Tensor& target, int64_t to) {
  if (source.element_type() == kString) {
    *static_cast<std::string*>(ElementAt(target, to)) = source.values<std::string>()[from];
  } else {
    std::memcpy(ElementAt(target, to), ElementAt(source, from), ElementSize(source.element_type()));
  }
}

void FillRandomly(const Tensor& tensor, std::mt19937_64& random) {
  const int32_t type = tensor.element_type();
  const Tensor special = SpecialValues(type);
  for (int64_t index = 0; index < tensor.size(); ++index) {
    const uint64_t kind = random() % 8;
    if (kind == 0 || type == kString) {
      CopyElement(special, static_cast<int64_t>(random() % special.size()), tensor, index);
    } else if (kind == 1) {
      SetBits(tensor, index, random());
    } else if (IsReal(type)) {
      SetReal(tensor, index, std::ldexp(static_cast<double>(random() >> 11), -50) - 4);
    } else {
      SetBits(tensor, index, random() % (type == kBool ? 2 : 9));
    }
  }
}

int64_t BroadcastIndex(int64_t index, const Shape& to, const Shape& from) {
  int64_t result = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= from.size(); ++back) {
    const int64_t length = from[from.size() - back];
    if (length != 1) result += index % length * stride;
    stride *= length;
    index /= to[to.size() - back];
  }
  return result;
}

void RequireEqualButForRounding(const Tensor& actual, const Tensor& expected) {
  const int32_t type = expected.element_type();
  const double storage = type == kBfloat16 ? 0x1p-7 : (type == kFloat16 ? 0x1p-10 : 0);
  const double arithmetic = type == kFloat64 ? 1e-12 : 1e-4;
  if (runtime::IdenticalTensors(actual, expected)) return;
  if (!IsReal(type) || actual.shape() != expected.shape() || actual.element_type() != type)
    Fail("the results differ");
  for (int64_t index = 0; index < expected.size(); ++index) {
    const double wanted = RealAt(expected, index);
    const double found = RealAt(actual, index);
    const bool is_close = std::abs(found - wanted) <= (storage + arithmetic) * std::abs(wanted) + arithmetic;
    if (found != wanted && !is_close && !(std::isnan(found) && std::isnan(wanted)))
      Fail("element ", index, " is ", found, ", not ", wanted);
  }
}

}  // namespace opweave::testing
