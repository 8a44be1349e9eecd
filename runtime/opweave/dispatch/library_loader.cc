#include "opweave/dispatch/library_loader.h"

#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <mutex>

#include "opweave/base/error.h"
#include "opweave/base/fork_safety.h"
#include "opweave/base/routine_call.h"
#include "opweave/call/library_call.h"
#include "opweave/dispatch/registration.h"
#include "opweave/platform/instruction_set.h"

namespace opweave::runtime {
namespace {

class RoutineOutputs final : public OutputSource {
 public:
  explicit RoutineOutputs(RoutineCall& call) : call_(call) {}

  TensorView Output(size_t index, int32_t element_type, Dims shape) override {
    return call_.Output(index, element_type, shape);
  }

 private:
  RoutineCall& call_;
};

void RunInItsLibrary(RoutineCall& call) {
  RoutineOutputs outputs(call);
  CallLibrary(*call.row().link,
              {.inputs = call.inputs().data(),
               .input_count = call.inputs().size(),
               .attributes = call.attributes(),
               .instruction_set = platform::DefaultInstructionSet()},
              call.executor(), outputs);
}

/// A library's row as this process runs it: a formula through its loops, and anything else through the table.
struct AdoptedRow {
  AdoptedRow(const LibraryTable& table, const OperatorRow& original)
      : link{&table, &original}, row(original) {
    // A user's body may give another result each time, so none is folded or kept.
    static constexpr RoutineRow kInItsLibrary = {.run = RunInItsLibrary, .is_random = true};
    row.link = &link;
    if (original.rule == nullptr && original.routine == nullptr) return;
    row.rule = nullptr;
    row.routine = &kInItsLibrary;
    row.runs_on_cuda = false;
  }
  AdoptedRow(const AdoptedRow&) = delete;

  LibraryLink link;
  OperatorRow row;
};

struct OpenLibrary {
  std::filesystem::file_time_type written;
  std::deque<AdoptedRow> adopted;
  std::vector<const OperatorRow*> rows;
  std::once_flag registration;
};

/// The dynamic loader maps a file that was cut short, and then dies of a bus error.
void RequireWholeFile(const std::filesystem::path& path) {
  ElfW(Ehdr) header{};
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(&header), sizeof(header));
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    Fail("this is not a shared library; `opweave build` makes one from specs");
  if (header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize > std::filesystem::file_size(path))
    Fail("the file is cut short");
}

const LibraryTable& TableIn(const std::filesystem::path& path) {
  RequireWholeFile(path);
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) Fail(dlerror());
  const auto* table = static_cast<const LibraryTable*>(dlsym(handle, kLibraryTableSymbol));
  if (table != nullptr && table->format == kLibraryFormat && table->struct_size >= sizeof(LibraryTable))
    return *table;
  const uint32_t format = table != nullptr ? table->format : 0;
  dlclose(handle);
  if (format <= kLibraryFormat)
    Fail("this library has no table of operators; `opweave build` did not make it");
  Fail("a newer opweave built this library, in format ", format, ", and this one reads up to format ",
       kLibraryFormat, "; upgrade opweave, or build the library again");
}

OpenLibrary& Open(const std::filesystem::path& given) {
  const ForkDelay delay;
  static std::mutex mutex;
  // Never destroyed, like the dispatch table that points into it.
  static auto& libraries = *new std::map<std::filesystem::path, OpenLibrary>;
  std::error_code error;
  const std::filesystem::path path = std::filesystem::canonical(given, error);
  if (error) Fail(error.message());
  const auto written = std::filesystem::last_write_time(path);

  const std::lock_guard lock(mutex);
  if (const auto found = libraries.find(path); found != libraries.end()) {
    if (found->second.written == written) return found->second;
    Fail("the file has changed since this process loaded it, and a library cannot be unloaded; start again");
  }
  const LibraryTable& table = TableIn(path);
  OpenLibrary& library = libraries[path];
  library.written = written;
  for (const OperatorRow* row : table.rows)
    library.rows.push_back(&library.adopted.emplace_back(table, *row).row);
  return library;
}

}  // namespace

const std::vector<const OperatorRow*>& OpenOperatorLibrary(const std::filesystem::path& path) {
  return WithPlace(path.string(), [&]() -> OpenLibrary& { return Open(path); }).rows;
}

const std::vector<const OperatorRow*>& LoadOperatorLibrary(const std::filesystem::path& path) {
  return WithPlace(
      path.string(), [&]() -> const auto& {
        OpenLibrary& library = Open(path);
        const ForkDelay delay;
        std::call_once(library.registration, [&library] { RegisterOperatorRows(library.rows); });
        return library.rows;
      });
}

}  // namespace opweave::runtime
