// The operands of a rotary position embedding, checked and lined up.
#pragma once

#include "opweave/base/routine_call.h"
#include "opweave/base/window.h"

namespace opweave::routines {

struct Rotation {
  explicit Rotation(runtime::RoutineCall& call);

  /// The elements from the start of either cache to the angles of one position.
  int64_t AnglesOf(int64_t batch, int64_t position) const;

  runtime::Window x;  ///< [batch, heads, length, size], with dense rows.
  runtime::Window y;
  int64_t pairs;
  bool interleaved;

 private:
  void CheckAngles(const runtime::RoutineCall& call);

  const int64_t* positions_;  ///< Null if the caches have a row for each position themselves.
  int64_t batch_stride_ = 0;  ///< In rows; 0 if the whole batch shares them.
  int64_t cache_rows_ = 0;
};

}  // namespace opweave::routines
