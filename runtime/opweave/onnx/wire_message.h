// Reads protobuf messages where they lie. It is built on protozero, which is all headers: protobuf's own
// library would be bound to any other release of it that the process had loaded globally.
#pragma once

#include <cstdint>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace opweave::runtime {

/// The fields of a message, by their numbers. The bytes must outlive it. As in protobuf, the last value of a
/// single field counts, and a field in another encoding than the one asked for is skipped. Damaged bytes
/// throw protozero::exception when they are reached.
class WireMessage {
 public:
  explicit WireMessage(std::string_view bytes) : parts_{bytes} {}

  /// Whether there is a message or a string of that number.
  bool Has(uint32_t field) const;

  std::optional<int64_t> Integer(uint32_t field) const;
  /// 0 if it is absent, as is the next.
  int32_t Code(uint32_t field) const { return static_cast<int32_t>(Integer(field).value_or(0)); }
  float Float(uint32_t field) const;
  /// Empty if it is absent, as are the rest.
  std::string_view Bytes(uint32_t field) const;
  std::string Text(uint32_t field) const { return std::string(Bytes(field)); }

  /// If the field occurs several times, its messages are merged, as in protobuf.
  WireMessage Child(uint32_t field) const;

  std::vector<WireMessage> Children(uint32_t field) const;
  std::vector<std::string> Texts(uint32_t field) const;

  /// Packed or not. T is int64_t for any kind of integer, float or double.
  template <class T>
  std::vector<T> Numbers(uint32_t field) const;

 private:
  WireMessage() = default;

  /// Calls `read` with a reader that stands at each value of the field. It returns whether it read the value.
  template <class Read>
  void ForEach(uint32_t field, const Read& read) const;
  std::vector<std::string_view> AllBytes(uint32_t field) const;

  std::vector<std::string_view> parts_;
};

}  // namespace opweave::runtime
