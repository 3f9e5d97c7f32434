"""`make steps`: seeded random steps, compiled, against their eager runs."""

import argparse
import sys

from gradgap.keras_gate.build import Toolchain
from gradgap.sources.binding import locate_binding
from gradgap.sources.dotnet import find_dotnet
from tests.random_steps import campaign

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("binding")
parser.add_argument("--first", type=int, default=0)
parser.add_argument("--count", type=int, default=2000)
options = parser.parse_args()

toolchain = Toolchain(find_dotnet(need_sdk=True), locate_binding(options.binding))
faults = compiled = 0
for outcome in campaign.run(toolchain, range(options.first, options.first + options.count)):
    compiled += outcome.is_compiled
    if outcome.fault:
        faults += 1
        print(f"Step {outcome.program.seed} {outcome.fault}\n{outcome.program.source}\n", flush=True)
print(f"{options.count - faults} of {options.count} steps are right; {compiled} of them stayed compiled.")
sys.exit(1 if faults else 0)
