#include "opweave/onnx/tensor_decoder.h"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "opweave/base/error.h"
#include "opweave/base/narrow_types.h"
#include "opweave/memory/memory_budget.h"
#include "opweave/memory/pages.h"
#include "opweave/onnx/wire_fields.h"
#include "opweave/platform/files.h"

namespace opweave::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX stores raw data in little-endian order");

constexpr int32_t kExternalLocation = 1;
/// A tensor of this size counts as part of the file, outside the memory limit. If it is external, it is
/// mapped.
constexpr size_t kLargeBytes = size_t{64} << 10;

/// The type and shape that a message declares. Data is checked against them before anything is allocated.
struct Declared {
  explicit Declared(const WireMessage& source)
      : type(source.Code(fields::tensor::kDataType)),
        shape(source.Numbers<int64_t>(fields::tensor::kDims)),
        count(CheckedElementCount(shape)) {
    if (ElementSize(type) == 0) FailUnsupportedType(type);
  }

  /// The bytes that the elements of a narrow type are stored in.
  Declared AsBytes() const {
    Declared packed = *this;
    packed.type = kUint8;
    packed.count = PackedBytes(type, count);
    if (packed.count != count) packed.shape = {static_cast<int64_t>(packed.count)};
    return packed;
  }

  uint64_t bytes() const { return count * ElementSize(type); }

  void Require(uint64_t needed, uint64_t stored, const char* unit) const {
    if (needed == stored) return;
    Fail(ElementTypeName(type), " ", ShapeText(shape), " needs ", needed, " ", unit, ", but there are ",
         stored);
  }

  int32_t type;
  Shape shape;
  uint64_t count;
};

template <class T>
auto FieldFor(const WireMessage& source) {
  using namespace fields::tensor;
  if constexpr (std::is_same_v<T, float>) {
    return source.Numbers<float>(kFloatData);
  } else if constexpr (std::is_same_v<T, double>) {
    return source.Numbers<double>(kDoubleData);
  } else if constexpr (std::is_same_v<T, std::string>) {
    return source.Texts(kStringData);
  } else if constexpr (std::is_same_v<T, uint32_t> || std::is_same_v<T, uint64_t>) {
    return source.Numbers<int64_t>(kUint64Data);
  } else {
    return source.Numbers<int64_t>(std::is_same_v<T, int64_t> ? kInt64Data : kInt32Data);
  }
}

Tensor FromTypedField(const WireMessage& source, const Declared& declared) {
  return VisitElementType(declared.type, [&]<class T>(std::type_identity<T>) {
    const auto field = FieldFor<T>(source);
    declared.Require(declared.count, field.size(), "values");
    Tensor tensor(declared.type, declared.shape);
    std::transform(field.begin(), field.end(), tensor.mutable_values<T>().begin(), [](const auto& value) {
      if constexpr (kIsHalf<T>) {
        return T{static_cast<uint16_t>(value)};
      } else {
        return static_cast<T>(value);
      }
    });
    return tensor;
  });
}

Tensor FromRawData(std::string_view raw, const Declared& declared, const TensorStorage& storage) {
  declared.Require(declared.bytes(), raw.size(), "bytes");
  if (raw.size() >= kLargeBytes) {
    const MemoryBudget unlimited(UINT64_MAX);
    Tensor large(declared.type, declared.shape);
    storage.copy_large(raw, {large.view().bytes(), raw.size()});
    return large;
  }
  Tensor tensor(declared.type, declared.shape);
  std::memcpy(tensor.mutable_data(), raw.data(), raw.size());
  return tensor;
}

uint64_t ParseCount(const std::string& key, const std::string& text) {
  uint64_t count = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, count);
  if (parsed.ec != std::errc() || parsed.ptr != end)
    Fail("external data has ", key, " '", text, "', which is not a count of bytes");
  return count;
}

Tensor FromExternalFile(const WireMessage& source, const Declared& declared, const DataFolders& folders) {
  std::string location;
  uint64_t offset = 0;
  for (const WireMessage& setting : source.Children(fields::tensor::kExternalData)) {
    const std::string key = setting.Text(fields::setting::kKey);
    const std::string value = setting.Text(fields::setting::kValue);
    if (key == "location") location = value;
    if (key == "offset") offset = ParseCount(key, value);
    // As in ONNX and ONNX Runtime, a length of 0 says nothing.
    if (key == "length" && ParseCount(key, value) != 0)
      declared.Require(declared.bytes(), ParseCount(key, value), "bytes");
  }
  if (location.empty()) Fail("external data has no location");
  const platform::File file(FindExternalData(location, folders), O_RDONLY);
  if (offset > file.size() || declared.bytes() > file.size() - offset) {
    Fail("external data '", location, "' has ", file.size(), " bytes, too few for ", declared.bytes(),
         " at offset ", offset);
  }
  if (declared.bytes() >= kLargeBytes && offset % ElementSize(declared.type) == 0) {
    const std::shared_ptr<void> mapped = file.Map(offset, declared.bytes());
    return Tensor::Borrow(declared.type, declared.shape, mapped.get(), {}, mapped);
  }
  Tensor tensor(declared.type, declared.shape);
  file.ReadAt(offset, {static_cast<std::byte*>(tensor.mutable_data()), tensor.size_bytes()});
  return tensor;
}

std::vector<int64_t> IntegersOf(const Tensor& indices) {
  return VisitElementType(indices.element_type(),
                          [&]<class T>(std::type_identity<T>) -> std::vector<int64_t> {
                            if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
                              return {indices.values<T>().begin(), indices.values<T>().end()};
                            } else {
                              Fail("indices must be integers, not ", ElementTypeName(indices.element_type()));
                            }
                          });
}

/// The row-major position of each stored value. Indices are either positions or rows of coordinates.
std::vector<int64_t> SparsePositions(const Tensor& indices, int64_t count, const Shape& shape) {
  const bool flat = indices.shape() == Shape{count};
  if (!flat && indices.shape() != Shape{count, static_cast<int64_t>(shape.size())}) {
    Fail("indices ", ShapeText(indices.shape()), " do not fit ", count, " values in shape ",
         ShapeText(shape));
  }
  const Shape limits = flat ? Shape{ElementCount(shape)} : shape;
  const std::vector<int64_t> integers = IntegersOf(indices);
  auto index = integers.begin();
  std::vector<int64_t> positions(count);
  for (int64_t& position : positions) {
    for (const int64_t limit : limits) {
      if (*index < 0 || *index >= limit) Fail("index ", *index, " is outside shape ", ShapeText(shape));
      position = position * limit + *index++;
    }
  }
  return positions;
}

Tensor DecodeAs(const Declared& declared, const WireMessage& source, const TensorStorage& storage) {
  if (source.Has(fields::tensor::kSegment)) Fail("a tensor that is split into segments is not supported");
  const bool external = source.Code(fields::tensor::kDataLocation) == kExternalLocation;
  const std::string_view raw = source.Bytes(fields::tensor::kRawData);
  if (!external && raw.empty()) return FromTypedField(source, declared);
  if (declared.type == kString) Fail("strings must be stored in string_data");
  return external ? FromExternalFile(source, declared, storage.folders) : FromRawData(raw, declared, storage);
}

}  // namespace

Tensor DecodeTensor(const WireMessage& source, const TensorStorage& storage) {
  const Declared declared(source);
  if (!IsNarrowType(declared.type)) return DecodeAs(declared, source, storage);
  const auto packed = std::make_shared<const Tensor>(
      WithPlace(Concat(ElementTypeName(declared.type), " ", ShapeText(declared.shape)),
                [&] { return DecodeAs(declared.AsBytes(), source, storage); }));
  const int bits = InfoOf(declared.type).bits;
  if (bits == 8) return Tensor::Borrow(declared.type, declared.shape, packed->view().data, {}, packed);
  Tensor tensor(declared.type, declared.shape);
  UnpackBits(packed->view().as<uint8_t>(), bits, {tensor.view().as<uint8_t>(), declared.count});
  return tensor;
}

ExpandedTensor DecodeSparseTensor(const WireMessage& source, const TensorStorage& storage) {
  const Tensor values = DecodeTensor(source.Child(fields::sparse::kValues), storage);
  const Shape shape = source.Numbers<int64_t>(fields::sparse::kDims);
  CheckedElementCount(shape);
  const std::vector<int64_t> positions =
      values.size() == 0 ? std::vector<int64_t>()
                         : SparsePositions(DecodeTensor(source.Child(fields::sparse::kIndices), storage),
                                           values.size(), shape);
  Tensor dense(values.element_type(), shape);
  if (dense.element_type() != kString) ClearLazily({dense.view().bytes(), dense.size_bytes()});
  VisitElementType(dense.element_type(), [&]<class T>(std::type_identity<T>) {
    using Stored = StoredAs<T>;
    auto* target = static_cast<Stored*>(dense.mutable_data());
    const auto* value = static_cast<const Stored*>(values.data());
    for (const int64_t position : positions) target[position] = *value++;
  });
  return {dense, dense.size_bytes() - std::min(dense.size_bytes(), values.size_bytes())};
}

}  // namespace opweave::runtime
