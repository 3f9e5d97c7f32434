"""What GradGap.TF has for each function: the generator's record joined with the gate's."""

from dataclasses import dataclass
from pathlib import Path

from gradgap import paths
from gradgap.model.api import Status
from gradgap.sources.api_generated import load_generated_functions
from gradgap.sources.api_verified import load_verified

# They take functions, so the run time has them and neither record does.
_LOOPS = ("tf.map_fn", "tf.scan")


@dataclass(frozen=True)
class Offer:
    status: Status
    reason: str = ""
    corrects: str = ""
    verified: bool = False

    @property
    def exists(self) -> bool:
        return self.status is not Status.ABSENT


def load_offers(root: Path = paths.RECORDS) -> dict[str, Offer]:
    """By first name. Empty if nothing is recorded as generated."""
    if not (root / "api" / "generated.json").exists():
        return {}
    verified = {name for name, each in load_verified(root).items() if each.is_verified}
    return dict.fromkeys(_LOOPS, Offer(Status.PROVIDED)) | {
        name: Offer(each.status, each.reason, each.corrects, name in verified)
        for name, each in load_generated_functions(root).items()
    }
