#include "opweave/model/tensor_decoder.h"

#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "opweave/base/error.h"
#include "opweave/platform/files.h"

namespace opweave::runtime {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "ONNX stores raw data in little-endian order");

constexpr int32_t kExternalLocation = 1;
/// A tensor of this size stays where the parser put it, or in its file. A smaller one is copied, and aligned.
constexpr size_t kLargeBytes = size_t{64} << 10;

/// The type and shape that a message declares. Data is checked against them before anything is allocated.
struct Declared {
  explicit Declared(const wire::Tensor& source)
      : type(source.data_type()),
        shape(source.dims().begin(), source.dims().end()),
        count(CheckedElementCount(shape)) {
    if (ElementSize(type) == 0) FailUnsupportedType(type);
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
const auto& FieldFor(const wire::Tensor& source) {
  if constexpr (std::is_same_v<T, float>) {
    return source.float_data();
  } else if constexpr (std::is_same_v<T, double>) {
    return source.double_data();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return source.string_data();
  } else if constexpr (std::is_same_v<T, int64_t>) {
    return source.int64_data();
  } else if constexpr (std::is_same_v<T, uint32_t> || std::is_same_v<T, uint64_t>) {
    return source.uint64_data();
  } else {
    return source.int32_data();
  }
}

Tensor FromTypedField(const wire::Tensor& source, const Declared& declared) {
  return VisitElementType(declared.type, [&]<class T>(std::type_identity<T>) {
    const auto& field = FieldFor<T>(source);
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

Tensor FromRawData(wire::Tensor& source, const Declared& declared) {
  const auto raw = std::make_shared<std::string>(std::move(*source.mutable_raw_data()));
  declared.Require(declared.bytes(), raw->size(), "bytes");
  if (raw->size() >= kLargeBytes) return Tensor::Borrow(declared.type, declared.shape, raw->data(), {}, raw);
  Tensor tensor(declared.type, declared.shape);
  std::memcpy(tensor.mutable_data(), raw->data(), raw->size());
  return tensor;
}

uint64_t ParseCount(const wire::Setting& setting) {
  uint64_t count = 0;
  const char* end = setting.value().data() + setting.value().size();
  const auto parsed = std::from_chars(setting.value().data(), end, count);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    Fail("external data has ", setting.key(), " '", setting.value(), "', which is not a count of bytes");
  }
  return count;
}

fs::path ResolveInside(const fs::path& folder, const std::string& location) {
  std::error_code failure;
  const fs::path root = fs::weakly_canonical(folder, failure);
  fs::path file = failure ? fs::path() : fs::weakly_canonical(root / location, failure);
  if (failure) Fail("cannot open external data '", location, "': ", failure.message());
  const fs::path relative = file.lexically_relative(root);
  if (location.find('\0') != std::string::npos || fs::path(location).is_absolute() || relative.empty() ||
      *relative.begin() == "..") {
    Fail("external data '", location, "' lies outside the model's folder");
  }
  return file;
}

Tensor FromExternalFile(const wire::Tensor& source, const Declared& declared, const DataFolder& folder) {
  std::string location;
  uint64_t offset = 0;
  for (const wire::Setting& setting : source.external_data()) {
    if (setting.key() == "location") location = setting.value();
    if (setting.key() == "offset") offset = ParseCount(setting);
    if (setting.key() == "length") declared.Require(declared.bytes(), ParseCount(setting), "bytes");
  }
  if (location.empty()) Fail("external data has no location");
  if (!folder) Fail("the data is in the external file '", location, "'; load the model from its path");
  const platform::File file(ResolveInside(*folder, location), O_RDONLY);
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

/// The row-major position of each stored value. Indices are either positions or rows of coordinates.
std::vector<int64_t> SparsePositions(const Tensor& indices, int64_t count, const Shape& shape) {
  const bool flat = indices.shape() == Shape{count};
  if (!flat && indices.shape() != Shape{count, static_cast<int64_t>(shape.size())}) {
    Fail("indices ", ShapeText(indices.shape()), " do not fit ", count, " values in shape ",
         ShapeText(shape));
  }
  const Shape limits = flat ? Shape{ElementCount(shape)} : shape;
  const int64_t* index = indices.values<int64_t>().data();
  std::vector<int64_t> positions(count);
  for (int64_t& position : positions) {
    for (const int64_t limit : limits) {
      if (*index < 0 || *index >= limit) Fail("index ", *index, " is outside shape ", ShapeText(shape));
      position = position * limit + *index++;
    }
  }
  return positions;
}

}  // namespace

Tensor DecodeTensor(wire::Tensor& source, const DataFolder& folder) {
  const Declared declared(source);
  if (source.has_segment()) Fail("a tensor that is split into segments is not supported");
  const bool external = source.data_location() == kExternalLocation;
  if (!external && source.raw_data().empty()) return FromTypedField(source, declared);
  if (declared.type == kString) Fail("strings must be stored in string_data");
  return external ? FromExternalFile(source, declared, folder) : FromRawData(source, declared);
}

Tensor DecodeSparseTensor(wire::SparseTensor& source, const DataFolder& folder) {
  const Tensor values = DecodeTensor(*source.mutable_values(), folder);
  const Shape shape(source.dims().begin(), source.dims().end());
  CheckedElementCount(shape);
  const std::vector<int64_t> positions =
      values.size() == 0
          ? std::vector<int64_t>()
          : SparsePositions(DecodeTensor(*source.mutable_indices(), folder), values.size(), shape);
  Tensor dense(values.element_type(), shape);
  VisitElementType(dense.element_type(), [&]<class T>(std::type_identity<T>) {
    using Stored = StoredAs<T>;
    auto* target = static_cast<Stored*>(dense.mutable_data());
    const auto* value = static_cast<const Stored*>(values.data());
    std::fill_n(target, dense.size(), Stored{});
    for (const int64_t position : positions) target[position] = *value++;
  });
  return dense;
}

}  // namespace opweave::runtime
