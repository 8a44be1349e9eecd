// What a library needs to run its operators inside any host.
#pragma once

#include <exception>

#include "opweave/base/borrowed_threads.h"
#include "opweave/call/bound_operator.h"

namespace opweave::library {

/// A row with its default tuning values.
runtime::BoundOperator BindWithDefaults(const runtime::OperatorRow& row,
                                        runtime::InstructionSet instruction_set, runtime::Executor& executor);
runtime::BoundOperator BindWithDefaults(const runtime::OperatorRow& row,
                                        const runtime::DeviceBackend& backend);

/// Calls `action`, and returns what `on_error` makes of the message of any exception, or else zero.
template <class Action, class OnError>
auto CatchAll(const Action& action, const OnError& on_error) noexcept -> decltype(on_error("")) {
  try {
    action();
    return {};
  } catch (const std::exception& error) {
    return on_error(error.what());
  } catch (...) {
    return on_error("the operator threw something that is not a std::exception");
  }
}

}  // namespace opweave::library
