// One session and one thread pool under many callers. ThreadSanitizer runs this too.
#include <malloc.h>

#include <atomic>
#include <thread>

#include "opweave/base/sample_data.h"
#include "opweave/dispatch/operator_tuning.h"
#include "support/assertions.h"
#include "support/graphs.h"

namespace opweave::testing {
namespace {

constexpr int kCallers = 8;
#ifdef OPWEAVE_SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

/// A fused product, shape arithmetic and a Loop, with even the smallest call shared among threads.
RuntimeSession MakeSession(uint32_t threads) {
  kernel::RegisterKernelFunctions();
  const KernelContext context({.threads = threads});
  std::vector<KernelTuningParameters> eager;
  for (const char* name : {"MatMul", "Add", "Mul"}) {
    const OperatorRow& row = *KernelDispatchTable().Find("", name, 21)->row;
    eager.push_back(
        NamedTuning(TuningKeyOf(row, context.instruction_set(), kFloat32), CpuTuning{64, 1024, INT64_MAX}));
  }
  GetKernelTuningRegistry().PublishProfiles(eager);
  const Attribute body = Subgraph(
      {"trip", "going", "state"}, {"going", "next"},
      {MakeNode("Mul", {"state", "bias"}, {"scaled"}), MakeNode("Add", {"scaled", "flat"}, {"next"})});
  Graph graph =
      MakeGraph({"x", "trips"}, {"y"},
                {MakeNode("MatMul", {"x", "w"}, {"product"}), MakeNode("Add", {"product", "bias"}, {"sum"}),
                 MakeNode("Shape", {"sum"}, {"shape"}), MakeNode("Reshape", {"sum", "shape"}, {"flat"}),
                 MakeNode("Loop", {"trips", "", "flat"}, {"y"}, {{"body", body}})});
  graph.initializers = {{"w", SampleTensor(kFloat32, {4, 128}, 1)},
                        {"bias", SampleTensor(kFloat32, {128}, 2)}};
  return RuntimeSession({{{"", 21}}, std::move(graph)}, context);
}

class SharedSession : public ::testing::Test {
 protected:
  SharedSession() {
    const RuntimeSession alone = MakeSession(1);
    for (int64_t rows = 1; rows <= 5; ++rows) {
      feeds.push_back({{"x", SampleTensor(kFloat32, {rows, 4}, rows)}, {"trips", Integers({}, {rows % 3})}});
      expected.push_back(alone.Run(feeds.back())[0]);
    }
  }

  /// How many of the runs went wrong. One in a hundred is meant to fail.
  int WrongRuns(int runs) const {
    const RuntimeSession::Feeds bad = {{"x", SampleTensor(kFloat32, {2, 3}, 1)},
                                       {"trips", Integers({}, {1})}};
    std::atomic<int> wrong = 0;
    const auto call = [&](size_t caller) {
      for (size_t run = caller; run < static_cast<size_t>(runs); run += kCallers) {
        const size_t choice = run % feeds.size();
        if (!IdenticalTensors(session.Run(feeds[choice])[0], expected[choice])) ++wrong;
        if (run % 100 == 0 && ErrorOf([&] { session.Run(bad); }).find("MatMul") == std::string::npos) ++wrong;
      }
    };
    std::vector<std::jthread> callers(kCallers);
    for (size_t caller = 0; caller < callers.size(); ++caller) callers[caller] = std::jthread(call, caller);
    callers.clear();
    return wrong;
  }

  RuntimeSession session = MakeSession(3);
  std::vector<RuntimeSession::Feeds> feeds;
  std::vector<Tensor> expected;
};

TEST_F(SharedSession, GivesEightCallersTheRightAnswersAndLeaksNothing) {
  const int runs = kIsSanitized && !Exhaustive() ? 1'000 : 100'000;
  EXPECT_EQ(WrongRuns(runs / 10), 0);
  const size_t before = mallinfo2().uordblks;
  EXPECT_EQ(WrongRuns(runs), 0);
  // Less than the smallest block for each run.
  EXPECT_LT(mallinfo2().uordblks, before + size_t{16} * 100'000);
}

TEST_F(SharedSession, StopsOneCallerAndNoOther) {
  std::stop_source stop;
  const std::jthread endless([&] {
    const RuntimeSession::Feeds forever = {{"x", feeds[4].at("x")}, {"trips", Integers({}, {INT64_MAX})}};
    EXPECT_THROW(session.Run(forever, {}, {{.token = stop.get_token()}}), Cancelled);
  });
  EXPECT_EQ(WrongRuns(200), 0);
  stop.request_stop();
}

}  // namespace
}  // namespace opweave::testing
