// The crossover search, on a clock that only the runners advance.
#include <algorithm>
#include <set>

#include "support/tuning_fixtures.h"

namespace opweave::testing {
namespace {

std::vector<Shape> ShapesOf(const KernelCalibrationCase& item) {
  std::vector<Shape> shapes = {item.output_shape};
  for (const CalibrationInputSpec& input : item.inputs) shapes.push_back(input.shape);
  return shapes;
}

TEST(CalibrationCases, DoubleInSizeUpToTheMaximum) {
  const auto cases = MakeElementwiseCalibrationCases(kInt8, 1, 100, 799, true);
  ASSERT_EQ(cases.size(), 3);
  EXPECT_EQ(cases[2].problem_size, 400);
  EXPECT_EQ(cases[2].output_element_type, kInt8);
  EXPECT_THAT(ShapesOf(cases[2]), ElementsAre(Shape{400}, Shape{400}));
  EXPECT_EQ(MakeElementwiseCalibrationCases(kInt8, 2, 1, INT64_MAX, false).size(), 63);
}

TEST(CalibrationCases, AddScalarAndMultidirectionalLayoutsForTwoInputs) {
  const auto cases = MakeElementwiseCalibrationCases(kFloat32, 2, 24, 48, true);
  ASSERT_EQ(cases.size(), 6);
  EXPECT_THAT(ShapesOf(cases[0]), ElementsAre(Shape{24}, Shape{24}, Shape{24}));
  EXPECT_THAT(ShapesOf(cases[1]), ElementsAre(Shape{24}, Shape{24}, Shape{}));
  EXPECT_THAT(ShapesOf(cases[2]), ElementsAre(Shape{4, 6}, Shape{4, 1}, Shape{1, 6}));
  EXPECT_NE(cases[0].inputs[0].seed, cases[0].inputs[1].seed);
  EXPECT_EQ(cases[3].problem_size, 48);
}

TEST(CalibrationCases, RefuseImpossibleRequests) {
  EXPECT_THAT(ErrorOf([] { MakeElementwiseCalibrationCases(kInt8, 3, 1, 2, false); }),
              HasSubstr("1 or 2 inputs"));
  EXPECT_THAT(ErrorOf([] { MakeElementwiseCalibrationCases(kInt8, 1, 0, 2, false); }), HasSubstr("positive"));
  EXPECT_THAT(ErrorOf([] { MakeElementwiseCalibrationCases(kInt8, 1, 4, 2, false); }), HasSubstr("rising"));
  EXPECT_THAT(ErrorOf([] { MakeElementwiseCalibrationCases(0, 1, 1, 2, false); }),
              HasSubstr("not supported"));
}

/// Sizes 1 to 64. A reference call takes 100 us, and a candidate call what `candidate_ns` says.
class Crossover : public ::testing::Test {
 protected:
  Crossover() {
    benchmark.portable_parameters = {Key(), {{"grain", int64_t{100}}, {"mode", std::string("kept")}}};
    benchmark.parameter_name = "grain";
    benchmark.cases = MakeElementwiseCalibrationCases(kInt32, 2, 1, 64, true);
    benchmark.clock = [this] { return now; };
    benchmark.reference = {[this](int64_t value) { reference_values.push_back(value); },
                           [this](std::span<const Tensor> inputs, Tensor& output) {
                             now += 100'000;
                             output.mutable_values<int32_t>()[0] = inputs[0].values<int32_t>()[0];
                           }};
    benchmark.candidate = {[this](int64_t value) { candidate_values.push_back(value); },
                           [this](std::span<const Tensor> inputs, Tensor& output) {
                             now += candidate_ns(output.size(), inputs[1].shape().empty());
                             output.mutable_values<int32_t>()[0] =
                                 inputs[0].values<int32_t>()[0] + candidate_error;
                           }};
  }

  void WinAt(const std::set<int64_t>& sizes) {
    candidate_ns = [sizes](int64_t size, bool) { return sizes.contains(size) ? 50'000 : 120'000; };
  }

  int64_t Search() {
    const KernelTuningParameters selected =
        CalibrateKernelBenchmark(Key(), Zen(), options, reporter, benchmark);
    EXPECT_EQ(selected.Get<std::string>("mode"), "kept");
    return selected.Get<int64_t>("grain");
  }

  KernelCalibrationBenchmark benchmark;
  CalibrationOptions options;
  CalibrationReporter reporter;
  uint64_t now = 0;
  int32_t candidate_error = 0;
  std::function<uint64_t(int64_t size, bool scalar)> candidate_ns = [](int64_t, bool) { return 120'000; };
  std::vector<int64_t> reference_values;
  std::vector<int64_t> candidate_values;
};

TEST_F(Crossover, HasTheDocumentedDefaults) {
  const KernelCalibrationBenchmark fresh;
  EXPECT_EQ(std::tuple(fresh.serial_parameter_value, fresh.repetitions, fresh.required_consecutive_wins,
                       fresh.minimum_speedup, fresh.default_maximum_duration_ms,
                       fresh.default_maximum_memory_bytes),
            std::tuple(INT64_MAX, 5, 2, 0.05, 250, 64 << 20));
}

TEST_F(Crossover, SelectsTheFirstSizeOfARunOfWinsAndStopsThere) {
  WinAt({2, 8, 16, 32, 64});
  std::reverse(benchmark.cases.begin(), benchmark.cases.end());
  EXPECT_EQ(Search(), 8);
  EXPECT_THAT(reference_values, ElementsAre(INT64_MAX));
  EXPECT_THAT(candidate_values, ElementsAre(1, 2, 4, 8, 16));
  EXPECT_EQ(reporter.benchmark_cases(), 15);
  EXPECT_EQ(reporter.peak_memory_bytes(), 16 * 4 * 4);
  EXPECT_EQ(reporter.measured_duration_ns(), now);
}

TEST_F(Crossover, NeedsAsManyWinsAsAskedFor) {
  WinAt({1, 2, 8, 16, 32});
  benchmark.required_consecutive_wins = 3;
  EXPECT_EQ(Search(), 8);
}

TEST_F(Crossover, AGroupWinsOnlyIfEveryCaseDoes) {
  candidate_ns = [](int64_t size, bool scalar) { return scalar && size < 16 ? 100'000 : 10'000; };
  EXPECT_EQ(Search(), 16);
}

TEST_F(Crossover, AWinNeedsTheMinimumSpeedup) {
  candidate_ns = [](int64_t size, bool) { return size < 4 ? 96'000 : 94'000; };
  EXPECT_EQ(Search(), 4);
}

TEST_F(Crossover, OneSlowRepetitionDoesNotHideAWin) {
  candidate_ns = [calls = 0](int64_t, bool) mutable { return ++calls % 9 == 0 ? 900'000 : 50'000; };
  EXPECT_EQ(Search(), 1);
}

TEST_F(Crossover, KeepsThePortableValueIfNothingWins) {
  EXPECT_EQ(Search(), 100);
  EXPECT_THAT(reporter.diagnostics(), ElementsAre(HasSubstr("no crossover")));
}

TEST_F(Crossover, StopsWithinOneRepetitionOfTheTimeBudget) {
  WinAt({32, 64});
  options.maximum_duration_ms = 20;
  EXPECT_EQ(Search(), 100);
  EXPECT_LT(now, 22'000'000);
  EXPECT_THAT(reporter.diagnostics().at(0), HasSubstr("time budget"));
}

TEST_F(Crossover, NeverAllocatesPastTheMemoryBudget) {
  WinAt({32, 64});
  options.maximum_memory_bytes = 300;
  EXPECT_EQ(Search(), 100);
  EXPECT_EQ(reporter.peak_memory_bytes(), 256);
  EXPECT_THAT(reporter.diagnostics().at(0), HasSubstr("memory budget"));
}

TEST_F(Crossover, ABudgetOfZeroMeansTheBenchmarksOwn) {
  benchmark.default_maximum_duration_ms = 1;
  Search();
  EXPECT_LT(now, 2'000'000);
  benchmark.default_maximum_memory_bytes = 1;
  now = 0;
  Search();
  EXPECT_EQ(now, 0);
}

TEST_F(Crossover, AWrongOutputIsAnErrorUnlessTheValidatorAcceptsIt) {
  candidate_error = 1;
  EXPECT_THROW(Search(), std::runtime_error);
  benchmark.validate_output = [](const Tensor& expected, const Tensor& actual) {
    return actual.values<int32_t>()[0] == expected.values<int32_t>()[0] + 1;
  };
  EXPECT_EQ(Search(), 100);
}

TEST_F(Crossover, RefusesAMalformedBenchmark) {
  const KernelCalibrationBenchmark valid = benchmark;
  const std::vector<std::function<void()>> mistakes = {
      [&] { benchmark.portable_parameters.key = Key("Other"); },
      [&] { benchmark.parameter_name = "mode"; },
      [&] { benchmark.cases.clear(); },
      [&] { benchmark.cases[0].problem_size = 0; },
      [&] { benchmark.candidate.run = {}; },
      [&] { benchmark.repetitions = 0; },
      [&] { benchmark.minimum_speedup = -1; },
      [&] { options.maximum_threads = 2; }};
  for (const auto& mistake : mistakes) {
    benchmark = valid;
    mistake();
    EXPECT_THAT(ErrorOf([&] { Search(); }), HasSubstr("test/Blend"));
  }
  EXPECT_EQ(now, 0);
}

}  // namespace
}  // namespace opweave::testing
