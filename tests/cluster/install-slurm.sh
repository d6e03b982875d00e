#!/usr/bin/env bash
# Installs Debian's Slurm and munge for test_slurm.py, which starts daemons of its own. The services of the packages
# that this adds are neither started nor left to start at boot.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."
source cmake/setup.sh

new_services=()
for service in munge slurmctld slurmd; do
    [[ -e /etc/init.d/$service ]] || new_services+=("$service")
done

# Debian's packages ask this file whether they may start a service. A site's own answer stands.
policy=/usr/sbin/policy-rc.d
if ((EUID == 0 && ${#new_services[@]} > 0)) && [[ ! -e $policy ]]; then
    trap 'rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' >"$policy"
    chmod +x "$policy"
fi
install_packages slurm-wlm munge
for service in "${new_services[@]}"; do
    [[ ! -e /etc/init.d/$service ]] || update-rc.d "$service" disable
done
