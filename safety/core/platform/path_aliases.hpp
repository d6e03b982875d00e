// Lists the paths by which a user may name one file: as recorded, absolute, and with symbolic links resolved.
#pragma once

#include <string>
#include <vector>

namespace mpisafe {

// libbacktrace does not give the directory in which a relative `path` was compiled, so the file is looked for from the
// working directory, then from each directory above `object_path`. Empty for an empty `path`.
std::vector<std::string> get_source_path_aliases(const std::string& path, const std::string& object_path);

// For the program or shared library that is mapped at `address`, and that the dynamic loader calls `loaded_name`.
// The last alias is the canonical path.
std::vector<std::string> get_object_path_aliases(const std::string& loaded_name, const void* address);

}  // namespace mpisafe
