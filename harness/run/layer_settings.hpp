#pragma once

#include "harness/launch/process.hpp"
#include "safety/core/config/settings.hpp"

namespace mpisafe {

// Validates the layer's settings, and exports the rules of the suppression file to this process's environment, so that
// the layer needs no TOML parser and the ranks no access to the file. Throws on invalid input.
Settings prepare_layer_settings();

// The settings' variables, to pass explicitly: not every launcher forwards its environment to other hosts.
Variables get_layer_setting_variables();

}  // namespace mpisafe
