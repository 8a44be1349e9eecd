// gpu_check [--small] [--no-checks] [--no-timings] [--sweep] [OPERATOR...]
//
// Prints each CUDA kernel's bandwidth, and checks it against its scalar reference. Without a GPU it exits
// with 77, which means skipped. --small leaves out the large cases, as compute-sanitizer needs, and --sweep
// also times other tuning values.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "cuda/accuracy.h"
#include "cuda/bandwidth.h"
#include "cuda/device_checks.h"
#include "cuda/gallery.h"
#include "opweave/base/error.h"
#include "opweave/cuda_kernels.h"
#include "support/reference_primitives.h"
#include "support/row_trial.h"
#include "support/template_cases.h"
// The references need the primitives.
#include "opweave/cuda_references.inc"

namespace opweave::testing {
namespace {

using namespace runtime;

void CheckVariant(const VariantReference& item, const TestStream& stream, bool small) {
  const OperatorRow& row = *item.row;
  std::vector<NamedRunner> runners;
  for (const DeviceWay& way : kDeviceWays) runners.push_back({way.name, DeviceRunner(row, stream, way)});
  if (row.routine == nullptr) CheckFormula(row, item.variant, item.reference, runners);
  if (item.reference.sweeps != nullptr)
    CheckRowFormula(row, item.variant, item.reference, runners, {1, small ? 700 : 300000});
  if (HasTemplateCases(row))
    CheckTemplate(row, item.variant, runners, small ? Sizes::kSmall : Sizes::kRealistic);
  if (cuda::TakeIndexError(stream.get())) Fail("a valid index raised the error flag");
}

struct Options {
  Options(int count, char** words) {
    for (const std::string_view word : std::span(words, count).subspan(1)) {
      if (word == "--small") {
        small = true;
      } else if (word == "--no-checks") {
        checks = false;
      } else if (word == "--no-timings") {
        timings = false;
      } else if (word == "--sweep") {
        sweep = {{128, 1}, {128, 2}, {128, 4}, {256, 1}, {256, 2}, {256, 4}, {256, 8}, {512, 1}, {512, 4}};
      } else {
        operators.push_back(word);
      }
    }
  }

  std::vector<VariantReference> Variants() const {
    std::vector<VariantReference> all(std::begin(reference::kCudaVariants),
                                      std::end(reference::kCudaVariants));
    std::ranges::copy(GalleryVariants(), std::back_inserter(all));
    if (operators.empty()) return all;
    std::vector<VariantReference> chosen;
    for (const std::string_view name : operators) {
      const size_t before = chosen.size();
      std::copy_if(all.begin(), all.end(), std::back_inserter(chosen),
                   [&](const VariantReference& item) { return item.row->name == name; });
      if (chosen.size() == before)
        Fail("'", name, "' is neither an option nor an operator with a CUDA kernel");
    }
    return chosen;
  }

  bool small = false;
  bool checks = true;
  bool timings = true;
  std::vector<CudaTuning> sweep;
  std::vector<std::string_view> operators;
};

/// Whether all passed.
bool RunChecks(const Options& options, const TestStream& stream) {
  float64_tail_steps = kCudaFloat64TailSteps;
  int checks = 0;
  int failures = 0;
  const auto check = [&](const std::string& name, const std::function<void()>& body) {
    ++checks;
    try {
      body();
    } catch (const Error& error) {
      ++failures;
      std::printf("FAILED %s: %s\n", name.c_str(), error.what());
    }
  };
  for (const VariantReference& item : options.Variants()) {
    check(Concat(item.row->name, " ", ElementTypeName(item.row->variants[item.variant].main_type)),
          [&] { CheckVariant(item, stream, options.small); });
  }
  if (options.operators.empty()) {
    check("a bad index", [&] { CheckBadIndexIsSkippedAndFlagged(stream); });
    check("a bad index, for a host", [&] { CheckBadIndexThrowsForAHost(stream); });
    check("approximations", [&] { CheckApproximations(stream, options.small); });
    if (cuda::DeviceCount() > 1) {
      check("a second GPU", CheckASecondDevice);
    } else {
      std::puts("SKIPPED a second GPU: there is only one");
    }
    if (!options.small) check("2^31 elements", [&] { CheckMoreThanTwoToTheThirtyOneElements(stream); });
  }
  std::printf("%d of %d checks passed\n", checks - failures, checks);
  return failures == 0;
}

int Main(const Options& options) {
  const std::vector<VariantReference> variants = options.Variants();
  if (cuda::DeviceCount() == 0) {
    std::puts("SKIPPED: there is no NVIDIA GPU or driver, so nothing was checked");
    return 77;
  }
  cudaDeviceProp device{};
  Require(cudaGetDeviceProperties(&device, 0));
  std::printf("On %s\n", device.name);
  cuda::Families families = cuda::KernelFamilies();
  std::ranges::copy(GalleryFamilies(), std::back_inserter(families));
  const TestStream stream(families);
  // The timings come first, because a kernel that faults leaves the device unusable for this process.
  const bool timed =
      !options.timings || PrintBandwidths(variants, stream, options.small ? 1 << 12 : 1 << 29, options.sweep);
  const bool passed = !options.checks || RunChecks(options, stream);
  return timed && passed ? 0 : 1;
}

}  // namespace
}  // namespace opweave::testing

int main(int argc, char** argv) try {
  return opweave::testing::Main({argc, argv});
} catch (const std::exception& error) {
  std::printf("FAILED: %s\n", error.what());
  return 1;
}
