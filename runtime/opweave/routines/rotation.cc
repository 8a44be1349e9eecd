#include "opweave/routines/rotation.h"

#include "opweave/base/error.h"
#include "opweave/routines/attention/problem.h"

namespace opweave::routines {

using namespace runtime;

Rotation::Rotation(RoutineCall& call)
    : x(AsHeads(call.input(0), "x", call.Integers<3>()[2], "num_heads")),
      y(x),
      positions_(call.input(3).as<int64_t>()) {
  const auto [is_interleaved, asked_size, heads] = call.Integers<3>();
  const int64_t rotated = asked_size != 0 ? asked_size : x.shape()[3];
  if (rotated < 0 || rotated > x.shape()[3] || rotated % 2 != 0)
    Fail("cannot rotate ", rotated, " elements of a head of size ", x.shape()[3],
         "; it must be an even number within it");
  pairs = rotated / 2;
  interleaved = is_interleaved != 0;
  CheckAngles(call);
  y = AsHeads(call.Output(0, call.input(0).element_type, call.input(0).shape()), "y", heads, "num_heads");
}

void Rotation::CheckAngles(const RoutineCall& call) {
  const Dims cache = call.input(1).shape();
  if (!SameShape(cache, call.input(2).shape()) || cache.size() != (call.Has(3) ? 2 : 3) ||
      cache.back() != pairs) {
    Fail("cos_cache ", ShapeText(cache), " and sin_cache ", ShapeText(call.input(2).shape()),
         " must both be [", call.Has(3) ? "positions," : "batch,length,", pairs, "]");
  }
  const Dims rows = call.Has(3) ? call.input(3).shape() : cache.first(2);
  if (rows.size() != 2 || (rows[0] != 1 && rows[0] != x.shape()[0]) || rows[1] != x.shape()[2]) {
    Fail(call.Has(3) ? "position_ids " : "cos_cache ", ShapeText(call.Has(3) ? rows : cache),
         " must start with the batch size, ", x.shape()[0], ", and the length, ", x.shape()[2]);
  }
  batch_stride_ = rows[0] == 1 ? 0 : rows[1];
  cache_rows_ = cache[0];
  for (const int64_t position : std::span(positions_, call.Has(3) ? call.input(3).size() : 0)) {
    if (position < -cache_rows_ || position >= cache_rows_)
      Fail("position ", position, " is out of range for caches of ", cache_rows_, " positions");
  }
}

int64_t Rotation::AnglesOf(int64_t batch, int64_t position) const {
  const int64_t at = batch * batch_stride_ + position;
  if (positions_ == nullptr) return at * pairs;
  return (positions_[at] < 0 ? positions_[at] + cache_rows_ : positions_[at]) * pairs;
}

}  // namespace opweave::routines
