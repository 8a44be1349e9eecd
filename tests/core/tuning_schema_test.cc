#include <cmath>
#include <set>

#include "support/tuning_fixtures.h"

namespace opweave::testing {
namespace {

TEST(TuningValue, HasStableTypeNames) {
  EXPECT_EQ(TuningValueTypeName(int64_t{1}), "int64");
  EXPECT_EQ(TuningValueTypeName(1.0), "double");
  EXPECT_EQ(TuningValueTypeName(true), "bool");
  EXPECT_EQ(TuningValueTypeName(std::string()), "string");
}

TEST(TuningKey, EveryFieldCountsInEqualityAndInTheHash) {
  std::vector<KernelTuningKey> keys(6, Key());
  keys[0].library = keys[1].kernel = keys[2].implementation = "other";
  keys[3].element_type = kInt8;
  keys[4].device = Device::kCuda;
  keys[5].tuning_abi = 2;
  std::set<size_t> hashes = {KernelTuningKeyHash()(Key())};
  for (const KernelTuningKey& key : keys) {
    EXPECT_NE(key, Key());
    EXPECT_TRUE(hashes.insert(KernelTuningKeyHash()(key)).second);
  }
}

TEST(TuningParameters, GiveAValueOnlyInItsExactType) {
  const KernelTuningParameters parameters = Values(7);
  EXPECT_TRUE(parameters.Contains("grain"));
  EXPECT_FALSE(parameters.Contains("other"));
  EXPECT_EQ(parameters.Get<int64_t>("grain"), 7);
  EXPECT_EQ(parameters.TryGet<int64_t>("grain"), &parameters.Get<int64_t>("grain"));
  EXPECT_EQ(parameters.TryGet<double>("grain"), nullptr);
  EXPECT_EQ(parameters.TryGet<int64_t>("other"), nullptr);
  EXPECT_EQ(ErrorOf([&] { parameters.Get<bool>("grain"); }), "tuning value 'grain' is int64, not bool");
  EXPECT_EQ(ErrorOf([&] { parameters.Get<bool>("other"); }), "tuning value 'other' is missing");
}

TEST(TuningSchema, ValidatesItsKeyNamesAndDefaultsAtOnce) {
  std::vector<KernelTuningKey> keys(5, Key());
  keys[0].library = keys[1].kernel = keys[2].implementation = "";
  keys[3].element_type = 0;
  keys[4].tuning_abi = 0;
  for (const KernelTuningKey& key : keys) EXPECT_THAT(ErrorOf([&] { Schema(key); }), HasSubstr("needs"));
  for (const char* name : {"", "two words"}) {
    EXPECT_THAT(ErrorOf([&] { KernelTuningSchema({Key(), {{name, true}}}); }), HasSubstr("the name"));
  }
  EXPECT_THAT(ErrorOf([] { KernelTuningSchema({Key(), {{"ratio", NAN}}}); }), HasSubstr("not finite"));
  EXPECT_THAT(ErrorOf([] {
                KernelTuningSchema(Values(1), [](const auto&) { throw std::invalid_argument("never"); });
              }),
              HasSubstr("never"));
  EXPECT_THAT(ErrorOf([] {
                KernelTuningSchema::WithQueryValidation(Values(1), [](const auto&) { return "never"; });
              }),
              HasSubstr("never"));
}

TEST(TuningSchema, BothKindsOfHookRefuseTheSameSets) {
  const auto query =
      KernelTuningSchema::WithQueryValidation(Values(100), [](const KernelTuningParameters& parameters) {
        return parameters.Get<int64_t>("grain") < 0 ? std::optional<std::string>("grain is negative")
                                                    : std::nullopt;
      });
  const std::vector<std::pair<KernelTuningParameters, std::string>> refused = {
      {Values(1, Key("Other")), "another key"},
      {{Key(), {}}, "'grain' is missing"},
      {{Key(), {{"grain", int64_t{1}}, {"extra", true}}}, "unknown tuning value 'extra'"},
      {{Key(), {{"grain", 1.0}}}, "'grain' is double, not int64"},
      {Values(-1), "grain is negative"}};
  for (const KernelTuningSchema& schema : {Schema(), query}) {
    EXPECT_EQ(schema.key(), Key());
    EXPECT_EQ(schema.portable_defaults().values, Values(100).values);
    EXPECT_TRUE(schema.TryValidate(Values(5)));
    for (const auto& item : refused) {
      std::string message;
      EXPECT_FALSE(schema.TryValidate(item.first));
      EXPECT_FALSE(schema.TryValidate(item.first, &message));
      EXPECT_THAT(message, HasSubstr(item.second));
      EXPECT_THAT(ErrorOf([&] { schema.Validate(item.first); }), HasSubstr(item.second));
    }
  }
}

TEST(TuningSchema, TheHookSeesOnlySetsThatPassTheGenericChecks) {
  int calls = 0;
  const KernelTuningSchema schema(Values(1), [&calls](const auto&) { ++calls; });
  EXPECT_FALSE(schema.TryValidate({Key(), {{"grain", true}}}));
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace opweave::testing
