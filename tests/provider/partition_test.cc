#include "onnxruntime/provider/partition.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace opweave::ort {
namespace {

using Groups = std::vector<std::vector<size_t>>;

PartitionNode Reading(const std::vector<size_t>& producers, bool is_supported = true) {
  PartitionNode node{.is_supported = is_supported, .reads_graph_input = producers.empty()};
  for (const size_t producer : producers) node.inputs.push_back({producer, true});
  return node;
}

TEST(Partition, CutsOnlyWhereAForeignNodeLiesBetween) {
  EXPECT_EQ(Partition({Reading({}), Reading({0}, false), Reading({0}), Reading({1, 2})}),
            (Groups{{0, 2}, {3}}));
  EXPECT_EQ(Partition({Reading({}), Reading({}, false), Reading({0, 1}), Reading({2}, false)}),
            (Groups{{0, 2}}));
}

TEST(Partition, KeepsWhatPreparesAWeightWithItsReader) {
  EXPECT_EQ(Partition({{}, Reading({0}), Reading({}), Reading({2}, false), Reading({1, 3})}),
            (Groups{{2}, {0, 1, 4}}));
}

TEST(Partition, LeavesEveryNodeWhoseSequenceWouldLeaveItsGroup) {
  const PartitionNode appends{.inputs = {{1, false}}};
  const PartitionNode returns{.gives_graph_a_container = true, .inputs = {{2, false}}};
  EXPECT_EQ(Partition({Reading({}), Reading({0}), appends, returns}), (Groups{{0}}));
  EXPECT_EQ(Partition({Reading({}), Reading({0}), appends}), (Groups{{0, 1, 2}}));
}

TEST(Partition, GivesGroupsThatCanRunInTheirOrder) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp)
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<PartitionNode> nodes(1 + random() % 30);
    for (size_t node = 0; node < nodes.size(); ++node) {
      nodes[node] = {.is_supported = random() % 5 != 0, .reads_graph_input = random() % 3 == 0};
      for (size_t count = node > 0 ? random() % 3 : 0; count > 0; --count)
        nodes[node].inputs.push_back({random() % node, true});
    }
    std::vector<bool> has_run(nodes.size());
    const auto is_ready = [&](size_t node) {
      return std::ranges::all_of(nodes[node].inputs,
                                 [&](const auto& input) { return has_run[input.producer]; });
    };
    const auto run_foreign_nodes = [&] {
      for (size_t node = 0; node < nodes.size(); ++node) {
        if (!nodes[node].is_supported && is_ready(node)) has_run[node] = true;
      }
    };
    for (const std::vector<size_t>& group : Partition(nodes)) {
      run_foreign_nodes();
      for (const size_t node : group) {
        ASSERT_TRUE(is_ready(node)) << trial;
        has_run[node] = true;
      }
    }
    run_foreign_nodes();
    EXPECT_EQ(std::ranges::count(has_run, false), 0) << trial;
  }
}

}  // namespace
}  // namespace opweave::ort
