#pragma once

#include <span>

#include "opweave/base/executor.h"
#include "opweave/base/output_source.h"

namespace opweave::runtime {

/// Connects an operator row to the loaded library that it comes from, whatever that library's format.
class LibraryLink {
 public:
  struct Call {
    std::span<const TensorView> inputs;
    const AttributeValue* attributes;
    Executor* executor = nullptr;  ///< Null means one thread.
    InstructionSet instruction_set = InstructionSet::kBaseline;
    Device device = Device::kCpu;
    DeviceStream stream = {};
    CpuTuning tuning = {};
    uint32_t unwanted = 0;  ///< A bit for each output that may be left out.
  };

  /// Has the library check and run a call. Throws its error, if any.
  virtual void Run(const Call& call, OutputSource& outputs) const = 0;

  /// The RoutineRow::infer of a row whose library has one.
  virtual void Infer(std::span<const TensorView> inputs, const AttributeValue* attributes,
                     ops::OutputFacts& outputs) const = 0;

  /// The operator that computes this one's gradient, or null.
  virtual const OperatorRow* gradient() const = 0;

 protected:
  ~LibraryLink() = default;
};

}  // namespace opweave::runtime
