// Sweeps each vectorised approximation over the whole range of its type, on every instruction set.
#include <array>
#include <bit>
#include <cmath>
#include <iostream>
#include <random>
#include <string_view>

#include "opweave/platform/instruction_set.h"
#include "probe/kernels.h"
#include "support/assertions.h"
#include "support/exact_functions.h"

namespace opweave::testing {
namespace {

using namespace runtime;

template <class T, class Exact>
class Sweep {
 public:
  void Add(const std::vector<T>& arguments) {
    const Tensor x = Tensor::From<T>({static_cast<int64_t>(arguments.size())}, arguments);
    std::vector<std::array<Tensor, 15>> results;
    for (const InstructionSet set : platform::SupportedInstructionSets()) {
      results.push_back(probe::kernel::Approximations(KernelContext({.instruction_set = set}))(x));
    }
    for (size_t function = 0; function < worst_.size(); ++function) {
      for (size_t index = 0; index < arguments.size(); ++index) {
        const Exact exact = kFunctions<Exact>[function].exact(arguments[index]);
        for (const auto& result : results) {
          const double error = ErrorInUlp(static_cast<const T*>(result[function].data())[index], exact);
          if (error > worst_[function].first) worst_[function] = {error, arguments[index]};
        }
      }
    }
  }

  void ExpectWithinBound() const {
    for (size_t function = 0; function < worst_.size(); ++function) {
      const auto [error, at] = worst_[function];
      EXPECT_LE(error, 4) << kFunctions<Exact>[function].name << " at " << std::hexfloat << at;
      std::cout << kFunctions<Exact>[function].name << ": " << error << " ULP\n";
    }
  }

 private:
  std::array<std::pair<double, T>, 15> worst_{};
};

// The sanitized build is unoptimised, and takes a thinner sample of the same range.
#ifdef OPWEAVE_SANITIZED
constexpr int kThinning = 15;
#else
constexpr int kThinning = 1;
#endif

TEST(Accuracy, Float32IsWithinFourUlp) {
  const uint64_t stride = Exhaustive() ? 31 : 8191 * kThinning;
  Sweep<float, double> sweep;
  std::vector<float> batch = {0.F, -0.F, INFINITY, -INFINITY, NAN, 1, -1, 88.72283F, 88.72284F, -103.9F};
  sweep.Add({-0x1.7ae538p+3F});  // Hard for normcdf.
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += stride) {
    batch.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    if (batch.size() == 1 << 16 || bits + stride > UINT32_MAX) sweep.Add(std::exchange(batch, {}));
  }
  sweep.ExpectWithinBound();
}

TEST(Accuracy, TheNormalTailsAreExactAtZero) {
  for (const InstructionSet set : platform::SupportedInstructionSets()) {
    const auto results =
        probe::kernel::Approximations(KernelContext({.instruction_set = set}))(Tensor::From<float>({1}, {0}));
    for (size_t function = 0; function < results.size(); ++function) {
      const auto& [name, exact] = kFunctions<double>[function];
      if (std::string_view(name) != "erfc" && std::string_view(name) != "normcdf") continue;
      EXPECT_EQ(results[function].values<float>()[0], exact(0)) << name;
    }
  }
}

TEST(Accuracy, Float64IsWithinFourUlp) {
  Sweep<double, long double> sweep;
  sweep.Add({0., -0., INFINITY, -INFINITY, NAN, 1, -1, 709.782712893384, 709.7827128933841, -745.1, 5e-324});
  sweep.Add({-0x1.c0298ff86bb42p+0});  // Hard for normcdf.
  std::mt19937_64 random(0);
  for (int round = 0; round < (Exhaustive() ? 200 : 3); ++round) {
    std::vector<double> batch;
    for (int index = 0; index < 10'000 / kThinning; ++index) {
      batch.push_back(std::bit_cast<double>(random()));
      for (const double range : {2, 40, 750})
        batch.push_back(std::uniform_real_distribution(-range, range)(random));
    }
    sweep.Add(batch);
  }
  sweep.ExpectWithinBound();
}

}  // namespace
}  // namespace opweave::testing
