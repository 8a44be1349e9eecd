// Reads any text as a formula that modifies attention's scores, and runs it in tiles and on the whole matrix.
#include <tuple>

#include "opweave/base/sample_data.h"
#include "opweave/opweave.h"

namespace {

using namespace opweave;
using namespace opweave::runtime;

/// Hides the tiled form of a modifier.
class OnWholeScores : public Modifier {
 public:
  explicit OnWholeScores(const Modifier& inner) : inner_(inner) {}

  std::unique_ptr<TiledModifier> ForTiles(const TileGeometry& /*geometry*/,
                                          std::string& obstacle) const override {
    obstacle = "the fuzzer asks for the plain path";
    return nullptr;
  }
  void ApplyToWhole(Tensor& scores) const override { inner_.ApplyToWhole(scores); }

 private:
  const Modifier& inner_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  kernel::RegisterKernelFunctions();
  static const KernelContext kContext({.threads = 1});
  static const std::map<std::string, Tensor> kTensors = {{"slopes", SampleTensor(kFloat32, {2}, 1)},
                                                         {"bias", SampleTensor(kFloat32, {2, 60}, 2)},
                                                         {"documents", SampleTensor(kInt64, {60}, 3)},
                                                         {"seen", SampleTensor(kBool, {60}, 4)}};
  // Few queries take the path of decoding, and more take two tiles of keys.
  static const Tensor kQueries[] = {SampleTensor(kFloat32, {1, 2, 1, 2}, 5),
                                    SampleTensor(kFloat32, {1, 2, 26, 2}, 5)};
  static const Tensor kKeys = SampleTensor(kFloat32, {1, 1, 50, 2}, 6);
  try {
    const FormulaModifier tiled({reinterpret_cast<const char*>(data), size}, kTensors, kContext);
    const OnWholeScores whole(tiled);
    const kernel::FlexAttention attend(kContext);
    std::ignore = attend(kQueries[size % 2], kKeys, kKeys, {.score_mod = &tiled});
    std::ignore = attend(kQueries[0], kKeys, kKeys, {.score_mod = &whole, .prob_mod = &tiled});
    return 0;
  } catch (const Error&) {
    return 0;
  }
}
