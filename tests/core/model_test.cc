// The loader on damaged bytes, for the sanitizers' sake. The Python tests cover whole models.
#include "opweave/core.h"
#include "support/assertions.h"
#include "support/test_tensors.h"

namespace opweave::testing {
namespace {

using namespace runtime;

std::string Number(int field, int value) { return {static_cast<char>(field << 3), static_cast<char>(value)}; }

/// A length-delimited field of under 16 KiB.
std::string Bytes(int field, const std::string& content) {
  const size_t size = content.size();
  return std::string{static_cast<char>(field << 3 | 2), static_cast<char>(size | 0x80),
                     static_cast<char>(size >> 7)} +
         content;
}

std::string Message(const std::string& name, int type, int length, const std::string& data) {
  return Bytes(8, name) + Number(2, type) + Number(1, length) + data;
}

std::string SampleModel() {
  const std::string sparse = Bytes(1, Message("sparse", kUint8, 2, Bytes(9, "\5\6"))) +
                             Bytes(2, Message("", kInt64, 2, Bytes(7, "\1\3"))) + Number(3, 4);
  const std::string node = Bytes(1, "raw") + Bytes(2, "y") + Bytes(4, "Op") + Bytes(5, Bytes(1, "attribute"));
  return Bytes(7, Bytes(5, Message("raw", kInt16, 2, Bytes(9, "\1\1\2\2"))) +
                      Bytes(5, Message("typed", kInt8, 2, Bytes(5, "\3\4"))) +
                      Bytes(5, Message("text", kString, 1, Bytes(6, "abc"))) + Bytes(15, sparse) +
                      Bytes(1, node));
}

TEST(ModelLoader, ReadsRawTypedAndSparseData) {
  const auto tensors = ParseModel(SampleModel()).graph.initializers;
  EXPECT_THAT(ValuesOf<int16_t>(tensors.at("raw")), ElementsAre(0x101, 0x202));
  EXPECT_THAT(ValuesOf<int8_t>(tensors.at("typed")), ElementsAre(3, 4));
  EXPECT_THAT(ValuesOf<std::string>(tensors.at("text")), ElementsAre("abc"));
  EXPECT_THAT(ValuesOf<uint8_t>(tensors.at("sparse")), ElementsAre(0, 5, 0, 6));
}

TEST(ModelLoader, EveryTruncationIsAnError) {
  const std::string whole = SampleModel();
  for (size_t size = 0; size < whole.size(); ++size) EXPECT_THROW(ParseModel(whole.substr(0, size)), Error);
}

TEST(ModelLoader, AChangedByteGivesAModelOrAnError) {
  int refused = 0;
  for (size_t position = 0; position < SampleModel().size(); ++position) {
    for (int value = 0; value < 128; value += 3) {
      std::string bytes = SampleModel();
      bytes[position] = static_cast<char>(value);
      try {
        ParseModel(bytes);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace opweave::testing
