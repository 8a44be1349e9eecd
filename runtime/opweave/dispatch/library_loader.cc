#include "opweave/dispatch/library_loader.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <mutex>

#include "opweave/abi/imported_row.h"
#include "opweave/base/error.h"
#include "opweave/base/fork_safety.h"
#include "opweave/dispatch/registration.h"

namespace opweave::runtime {
namespace {

struct OpenLibrary {
  std::filesystem::file_time_type written;
  std::deque<ImportedRow> imported;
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

/// Whether the library has a table of this format.
template <class Table>
bool ImportTable(void* handle, const char* symbol, OpenLibrary& library) {
  const auto* table = static_cast<const Table*>(dlsym(handle, symbol));
  if (table == nullptr || table->format != Table().format || table->struct_size < sizeof(Table)) return false;
  for (const auto* row : table->rows)
    library.rows.push_back(&library.imported.emplace_back(*table, *row).row());
  return true;
}

void ImportRows(const std::filesystem::path& path, OpenLibrary& library) {
  RequireWholeFile(path);
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) Fail(dlerror());
  if (ImportTable<format_2::LibraryTable>(handle, format_2::kTableSymbol, library) ||
      ImportTable<format_1::LibraryTable>(handle, format_1::kTableSymbol, library)) {
    return;
  }
  const auto* table = static_cast<const format_1::LibraryTable*>(dlsym(handle, format_1::kTableSymbol));
  const uint32_t format = table != nullptr ? table->format : 0;
  dlclose(handle);
  if (format <= format_1::kFormat)
    Fail("this library has no table of operators; `opweave build` did not make it");
  Fail(
      "a newer opweave built this library, and left out the formats that this one reads; upgrade opweave, or "
      "build the library again");
}

OpenLibrary& Open(const std::filesystem::path& given) {
  const ForkDelay delay;
  static std::mutex mutex;
  // Never destroyed, like the dispatch table that points into it.
  static auto& libraries = *new std::map<std::filesystem::path, std::unique_ptr<OpenLibrary>>;
  std::error_code error;
  const std::filesystem::path path = std::filesystem::canonical(given, error);
  if (error) Fail(error.message());
  const auto written = std::filesystem::last_write_time(path);

  const std::lock_guard lock(mutex);
  if (const auto found = libraries.find(path); found != libraries.end()) {
    if (found->second->written == written) return *found->second;
    Fail("the file has changed since this process loaded it, and a library cannot be unloaded; start again");
  }
  auto library = std::make_unique<OpenLibrary>();
  library->written = written;
  ImportRows(path, *library);
  return *(libraries[path] = std::move(library));
}

}  // namespace

const std::vector<const OperatorRow*>& OpenOperatorLibrary(const std::filesystem::path& path) {
  return WithPlace(path.string(), [&]() -> OpenLibrary& { return Open(path); }).rows;
}

bool Serves(const std::vector<const OperatorRow*>& rows) {
  return std::ranges::all_of(rows, [](const OperatorRow* row) {
    const DispatchEntry* entry = KernelDispatchTable().Find(row->domains[0], row->name, row->since);
    return entry != nullptr && entry->row == row;
  });
}

const std::vector<const OperatorRow*>& RedefineOperators(const std::filesystem::path& path) {
  const std::vector<const OperatorRow*>& rows = OpenOperatorLibrary(path);
  // The table keeps what is replaced, so a library that already serves is not registered again.
  if (!Serves(rows)) RegisterOperatorRows(rows, Origin::kUser, OnRepeat::kReplace);
  return rows;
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
