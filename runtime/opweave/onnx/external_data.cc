#include "opweave/onnx/external_data.h"

#include <algorithm>

#include "opweave/base/error.h"

namespace opweave::runtime {

namespace fs = std::filesystem;

DataFolders DataFoldersOf(const fs::path& file, const std::optional<fs::path>& data_root) {
  DataFolders folders;
  if (data_root) folders.push_back(*data_root);
  std::error_code failure;
  folders.push_back(fs::absolute(file, failure).parent_path());
  if (const fs::path target = fs::canonical(file, failure); !failure) folders.push_back(target.parent_path());
  return folders;
}

fs::path FindExternalData(const std::string& location, const DataFolders& folders) {
  if (folders.empty()) {
    Fail("the data is in the external file '", location,
         "'; load the model from its path, or give a data_root");
  }
  const auto followed = [&location](const fs::path& path) {
    std::error_code failure;
    fs::path target = fs::weakly_canonical(path, failure);
    if (failure) Fail("cannot open external data '", location, "': ", failure.message());
    return target;
  };
  const auto has_it = [&location](const fs::path& folder) {
    std::error_code failure;
    return fs::exists(folder / location, failure);
  };
  const auto found = std::find_if(folders.begin(), folders.end(), has_it);
  fs::path file = followed(followed(found != folders.end() ? *found : folders[0]) / location);
  const auto holds_it = [&](const fs::path& folder) {
    const fs::path relative = file.lexically_relative(followed(folder));
    return !relative.empty() && *relative.begin() != "..";
  };
  if (location.find('\0') != std::string::npos || fs::path(location).is_absolute())
    Fail("external data '", location, "' lies outside the model's folder; it must be a relative path");
  if (std::none_of(folders.begin(), folders.end(), holds_it)) {
    Fail("external data '", location, "' lies outside the model's folder, at ", file.string(),
         "; to allow that, give a data_root that holds it");
  }
  return file;
}

}  // namespace opweave::runtime
