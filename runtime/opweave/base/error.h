#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace opweave {

/// A tensor, attribute, model or file that opweave cannot accept.
class Error : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Streams the parts into one string, whatever the global locale.
template <class... Parts>
std::string Concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Joins `describe(item)` over a range with commas.
template <class Range, class Describe>
std::string Join(const Range& items, Describe describe) {
  std::string text;
  const char* separator = "";
  for (const auto& item : items) {
    text += Concat(separator, describe(item));
    separator = ", ";
  }
  return text;
}

/// The parts are taken by value, so that literals of every length share one instantiation.
template <class... Parts>
// NOLINTNEXTLINE(performance-unnecessary-value-param)
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Parts... parts) {
  throw Error(Concat(parts...));
}

/// Calls `action`, and puts `place` in front of the message of any Error that it throws.
template <class Place, class Action>
decltype(auto) WithPlace(const Place& place, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    Fail(place, ": ", error.what());
  }
}

}  // namespace opweave
