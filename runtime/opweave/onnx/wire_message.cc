#include "opweave/onnx/wire_message.h"

namespace opweave::runtime {
namespace {

using protozero::pbf_reader;
using Encoding = protozero::pbf_wire_type;

template <class T>
bool ReadNumbers(pbf_reader& reader, std::vector<T>& numbers) {
  const auto read = [&](Encoding single, auto get_one, auto get_packed) {
    if (reader.wire_type() == single) {
      numbers.push_back((reader.*get_one)());
    } else if (reader.wire_type() == Encoding::length_delimited) {
      for (const T number : (reader.*get_packed)()) numbers.push_back(number);
    } else {
      return false;
    }
    return true;
  };
  if constexpr (std::is_same_v<T, float>) {
    return read(Encoding::fixed32, &pbf_reader::get_float, &pbf_reader::get_packed_float);
  } else if constexpr (std::is_same_v<T, double>) {
    return read(Encoding::fixed64, &pbf_reader::get_double, &pbf_reader::get_packed_double);
  } else {
    return read(Encoding::varint, &pbf_reader::get_int64, &pbf_reader::get_packed_int64);
  }
}

}  // namespace

template <class Read>
void WireMessage::ForEach(uint32_t field, const Read& read) const {
  for (const std::string_view part : parts_) {
    for (pbf_reader reader(part.data(), part.size()); reader.next(field);) {
      if (!read(reader)) reader.skip();
    }
  }
}

std::vector<std::string_view> WireMessage::AllBytes(uint32_t field) const {
  std::vector<std::string_view> values;
  ForEach(field, [&](pbf_reader& reader) {
    if (reader.wire_type() != Encoding::length_delimited) return false;
    const protozero::data_view view = reader.get_view();
    values.emplace_back(view.data(), view.size());
    return true;
  });
  return values;
}

bool WireMessage::Has(uint32_t field) const { return !AllBytes(field).empty(); }

std::optional<int64_t> WireMessage::Integer(uint32_t field) const {
  const std::vector<int64_t> values = Numbers<int64_t>(field);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

float WireMessage::Float(uint32_t field) const {
  const std::vector<float> values = Numbers<float>(field);
  return values.empty() ? 0 : values.back();
}

std::string_view WireMessage::Bytes(uint32_t field) const {
  const std::vector<std::string_view> values = AllBytes(field);
  return values.empty() ? std::string_view() : values.back();
}

WireMessage WireMessage::Child(uint32_t field) const {
  WireMessage child;
  child.parts_ = AllBytes(field);
  return child;
}

std::vector<WireMessage> WireMessage::Children(uint32_t field) const {
  const std::vector<std::string_view> values = AllBytes(field);
  return {values.begin(), values.end()};
}

std::vector<std::string> WireMessage::Texts(uint32_t field) const {
  const std::vector<std::string_view> values = AllBytes(field);
  return {values.begin(), values.end()};
}

template <class T>
std::vector<T> WireMessage::Numbers(uint32_t field) const {
  std::vector<T> numbers;
  ForEach(field, [&](pbf_reader& reader) { return ReadNumbers(reader, numbers); });
  return numbers;
}

template std::vector<int64_t> WireMessage::Numbers(uint32_t) const;
template std::vector<float> WireMessage::Numbers(uint32_t) const;
template std::vector<double> WireMessage::Numbers(uint32_t) const;

}  // namespace opweave::runtime
