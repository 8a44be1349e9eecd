// The microkernels of a recurrent layer's step. The hidden units are cut into blocks. A row of sums has a
// strip for each gate of each block: [blocks][gates][block_units].
#pragma once

#include <array>

#include "opweave/microkernels/activation.h"

namespace opweave::microkernels {

/// sums = bias + h weights, for one row and a few strips, with the bits that ConvolutionStrip gives. One
/// strip would keep too few multiply-adds in flight.
struct RowProduct {
  static constexpr int64_t kMostStrips = 4;

  const void* h;
  const void* strips;  ///< Each is its bias and then `depth` rows.
  int64_t count;
  int64_t depth;
  void* sums;
};

enum class Cell {
  kSimple,
  kLstm,
  kGru,       ///< Its reset gate applies to the product of the hidden state.
  kResetGru,  ///< Its reset gate applies to the hidden state, before that product.
};

struct CellSettings {
  int64_t gates() const { return cell == Cell::kSimple ? 1 : (cell == Cell::kLstm ? 4 : 3); }

  Cell cell;
  std::array<Activation, 3> activations;  ///< ONNX's f, g and h.
  float clip;
  bool couples_gates;  ///< Whether the forget gate is 1 minus the input gate.
};

/// Some blocks of one sequence. Each pointer starts at the first of them.
struct CellStep {
  const void* of_input;
  const void* of_state;
  const void* peepholes;  ///< Laid out as the sums of three gates. Null if there are none.
  const void* h;
  void* result;
  void* c;
  int64_t blocks;
};

struct RecurrenceMicrokernels {
  int64_t block_units;
  void (*multiply_row)(const RowProduct&);
  /// The result is the next hidden state.
  void (*advance)(const CellSettings&, const CellStep&);
  /// For kResetGru: the result is the hidden state times the reset gate.
  void (*reset)(const CellSettings&, const CellStep&);
};

/// For float32 and float64.
const RecurrenceMicrokernels& RecurrenceFor(int32_t element_type, runtime::InstructionSet instruction_set);

}  // namespace opweave::microkernels
