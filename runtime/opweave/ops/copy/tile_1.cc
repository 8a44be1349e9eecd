#include "opweave/ops/copy/tile_1.h"

#include "opweave/ops/copy/tile.h"

namespace opweave::ops {
namespace {

/// Calls action(inputs) with those of the latest Tile.
template <class Action>
void AsLaterTile(const Inputs& inputs, const Action& action) {
  const TensorView& data = inputs[Tile1Op::kInput];
  Shape repeats(data.rank, 1);
  repeats[NormalAxis(ReadInteger(inputs, Tile1Op::kAxis), data.rank)] = ReadInteger(inputs, Tile1Op::kTiles);
  const int64_t count = data.rank;
  const TensorView views[] = {data, {repeats.data(), &count, nullptr, 1, kInt64, Device::kCpu}};
  action(Inputs(inputs.row(), views));
}

}  // namespace

void Tile1Op::Infer(const Attributes& /*attributes*/, const Inputs& inputs, OutputFacts& outputs) {
  if (!inputs.CanRead(kTiles, kAxis))
    return outputs.SetRank(kOutput, inputs[kInput].element_type, inputs[kInput].rank);
  AsLaterTile(inputs, [&](const Inputs& later) { TileOp::Infer({}, later, outputs); });
}

void Tile1Op::Run(const Context& context, const Attributes& /*attributes*/, const Inputs& inputs,
                  Outputs& outputs) {
  AsLaterTile(inputs, [&](const Inputs& later) { TileOp::Run(context, {}, later, outputs); });
}

}  // namespace opweave::ops
